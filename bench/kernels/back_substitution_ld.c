/* Solves U * X = B for an upper triangular U and many right-hand sides; X overwrites B.
   Style: translated Fortran, with column-major macros, arguments by pointer and a downward loop. */
// FAST-VERSION: forced in kernel
// TRANSFORMATIONS: packed, register-tiled, vectorized, cache-tiled
#include "../support/bench.h"

#define U(i, j) u[((i) - 1) + ((j) - 1) * *ldu]
#define B(i, j) b[((i) - 1) + ((j) - 1) * *ldb]

KERNEL void kernel(const int *n, const int *nrhs, const double *u, const int *ldu, double *b,
                   const int *ldb) {
  for (int j = 1; j <= *nrhs; ++j)
    for (int k = *n; k >= 1; --k) {
      B(k, j) /= U(k, k);
      for (int i = 1; i <= k - 1; ++i)
        B(i, j) -= B(k, j) * U(i, k);
    }
}

static void run(const int *size) {
  int n = size[0], nrhs = size[1], ldu = n + 2, ldb = n + 7;
  double *u = random_doubles(ldu * n), *b = random_doubles(ldb * nrhs);
  for (int i = 0; i < n; i++)
    u[i * ldu + i] += n + 1;
  TIMED(kernel(&n, &nrhs, u, &ldu, b, &ldb));
  hash_bytes(b, sizeof *b * ldb * nrhs);
  free(u), free(b);
}

static const Shape full = {1300, 1000};
static const Shape small[] = {{0, 2}, {1, 1}, {3, 0}, {7, 5}, {33, 19}, {127, 75}};
static const Sweep sweep = {{SWEPT, SWEPT}, 2048};
BENCHMARK(run, full, small, sweep)
