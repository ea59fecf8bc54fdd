// Neighboring nests that take turns on a few rows of one matrix.
// FORCED-REMARK: fused
// FAST-VERSION: default
// FAST-VERSION: forced in two_readers producer_and_consumer blur
#include "matrices.h"

MATRIX_KERNEL(two_readers) {
  FOR (i, 0, n)
    FOR (j, 0, n)
      b[0][i] += a[i][j] * c[0][j];
  FOR (i, 0, n)
    FOR (j, 0, n)
      b[n - 1][i] += a[j][i] * c[n - 1][j];
}

KERNEL void producer_and_consumer(long n, T a[n][n], T *between, T *y) {
  FOR (i, 0, n)
    FOR (j, 0, n)
      between[i] += a[i][j] * a[0][j];
  FOR (j, 0, n)
    FOR (i, 0, n)
      y[j] += a[i][j] * between[i];
}

MATRIX_KERNEL(blur) {
  FOR (i, 0, n)
    FOR (j, 1, n - 1)
      b[i][j] = a[i][j - 1] + a[i][j] + a[i][j + 1];
  FOR (i, 1, n - 1)
    FOR (j, 1, n - 1)
      c[i][j] = b[i - 1][j] + b[i][j] + b[i + 1][j];
}

int main(void) { RUN(two_readers), RUN(producer_and_consumer), RUN(blur); }
