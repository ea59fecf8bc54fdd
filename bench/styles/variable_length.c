// C99 variable-length array parameters.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "product.h"

KERNEL void kernel(int m, int n, int k, double a[m][k], double b[k][n], double c[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0.0;
      for (int p = 0; p < k; p++)
        sum += a[i][p] * b[p][j];
      c[i][j] = sum;
    }
}

static void multiply(int m, int n, int k, double *a, double *b, double *c) {
  TIMED(kernel(m, n, k, (void *)a, (void *)b, (void *)c));
}
