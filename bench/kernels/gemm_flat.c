/* Double-precision matrix product C = A * B in textbook i-j-k order.
   Style: flat pointers without restrict, int indices, scalar accumulator. */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "../support/bench.h"

KERNEL void kernel(int m, int n, int k, const double *a, const double *b, double *c) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0.0;
      for (int p = 0; p < k; p++)
        sum += a[i * k + p] * b[p * n + j];
      c[i * n + j] = sum;
    }
}

static void run(const int *size) {
  int m = size[0], n = size[1], k = size[2];
  double *a = random_doubles(m * k), *b = random_doubles(k * n), *c = random_doubles(m * n);
  TIMED(kernel(m, n, k, a, b, c));
  hash_bytes(c, sizeof *c * m * n);
  free(a), free(b), free(c);
}

static const Shape full = {640, 700, 600};
static const Shape small[] = {{0, 3, 2}, {1, 1, 1},    {3, 5, 0},
                              {7, 5, 9}, {33, 17, 41}, {101, 131, 77}};
static const Sweep sweep = {{SWEPT, SWEPT, SWEPT}, 2048};
BENCHMARK(run, full, small, sweep)
