// A statement that runs for just one value of a parallel direction in each inner iteration.
// FAST-VERSION: forced in row_and_column pivot_row_changes
#define ELEMENT float
#include "matrices.h"

KERNEL void row_and_column(long n, T a[n][n], T b[n][n], T *c) {
  FOR (i, 0, n)
    FOR (j, 1, n / 2) {
      a[j][1] -= b[i][i];
      a[i][2 * j] -= a[i][j] * b[j][i] - c[i];
    }
}

MATRIX_KERNEL(pivot_row_changes) {
  FOR (k, 0, n)
    FOR (i, k + 1, n) {
      a[k][i] += a[i][k] * 0.01f;
      FOR (j, k + 2, n)
        a[i][j] -= 0.01f * a[i][k] * a[k][j];
    }
}

int main(void) { RUN(row_and_column), RUN(pivot_row_changes); }
