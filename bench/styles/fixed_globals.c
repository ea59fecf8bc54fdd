// Fixed-size global arrays, used up to run-time bounds.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "product.h"

double A[LARGEST][LARGEST], B[LARGEST][LARGEST], C[LARGEST][LARGEST];

KERNEL void kernel(int m, int n, int k) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0.0;
      for (int p = 0; p < k; p++)
        sum += A[i][p] * B[p][j];
      C[i][j] = sum;
    }
}

static void multiply(int m, int n, int k, double *a, double *b, double *c) {
  copy_matrix(m, k, a, k, A, LARGEST), copy_matrix(k, n, b, n, B, LARGEST);
  copy_matrix(m, n, c, n, C, LARGEST);
  TIMED(kernel(m, n, k));
  copy_matrix(m, n, C, LARGEST, c, n);
}
