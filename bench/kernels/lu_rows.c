/* In-place right-looking LU factorization, without pivoting, of a diagonally dominant matrix.
   Style: double ** with separately allocated rows. */
// FAST-VERSION: forced in kernel
// TRANSFORMATIONS: packed, register-tiled, vectorized, cache-tiled
#include "../support/bench.h"

KERNEL void kernel(int n, double **a) {
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++) {
      double factor = a[i][k] / a[k][k];
      a[i][k] = factor;
      for (int j = k + 1; j < n; j++)
        a[i][j] -= factor * a[k][j];
    }
}

static void run(const int *size) {
  int n = size[0];
  double **a = allocate(sizeof *a * n);
  for (int i = 0; i < n; i++) {
    a[i] = random_doubles(n);
    a[i][i] += n + 1;
  }
  TIMED(kernel(n, a));
  for (int i = 0; i < n; i++) {
    hash_bytes(a[i], sizeof(double) * n);
    free(a[i]);
  }
  free(a);
}

static const Shape full = {1350};
static const Shape small[] = {{0}, {1}, {2}, {7}, {33}, {127}};
static const Sweep sweep = {{SWEPT}, 2048};
BENCHMARK(run, full, small, sweep)
