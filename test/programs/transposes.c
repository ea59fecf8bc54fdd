// Lanes that cross rows, loaded and stored as transposed squares.
// FORCED-REMARK: vectorized
// FORCED-REMARK-NOT: not optimized
// FAST-VERSION: default
// FAST-VERSION: forced in transpose row_sums there_and_back narrow
#define ELEMENT float
#include "matrices.h"

MATRIX_KERNEL(transpose) {
  FOR (i, 0, n)
    FOR (j, 0, n)
      b[j][i] = a[i][j] + c[i][j];
}

MATRIX_KERNEL(row_sums) {
  FOR (i, 0, n)
    FOR (j, 0, n)
      c[0][i] += a[i][j] * b[0][j];
}

MATRIX_KERNEL(there_and_back) {
  FOR (i, 0, n) {
    T carried = 0;
    FOR (j, 0, n)
      b[i][j] = carried = 0.5f * carried + a[i][j];
    for (long j = n - 1; j >= 0; j--)
      c[i][j] = carried = 0.25f * carried + b[i][j];
  }
}

KERNEL void narrow(long n, unsigned char a[n][n], unsigned char b[n][n], short c[n][n]) {
  FOR (i, 0, n)
    FOR (j, 0, n)
      b[j][i] = a[i][n - 1 - j];
  FOR (i, 0, n)
    FOR (j, 1, n)
      c[i][j] = c[i][j - 1] * 3 + a[i][j];
}

int main(void) { RUN(transpose), RUN(row_sums), RUN(there_and_back), RUN(narrow); }
