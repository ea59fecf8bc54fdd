// Tables of row pointers.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "product.h"

static double **row_table(double *data, int rows, int cols) {
  double **table = allocate(sizeof *table * rows);
  for (int i = 0; i < rows; i++)
    table[i] = data + i * cols;
  return table;
}

KERNEL void kernel(int m, int n, int k, double **a, double **b, double **c) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0.0;
      for (int p = 0; p < k; p++)
        sum += a[i][p] * b[p][j];
      c[i][j] = sum;
    }
}

static void multiply(int m, int n, int k, double *a, double *b, double *c) {
  double **left = row_table(a, m, k), **right = row_table(b, k, n), **result = row_table(c, m, n);
  TIMED(kernel(m, n, k, left, right, result));
  free(left), free(right), free(result);
}
