// In-place factorizations and solves, whose interior is split from the diagonal.
// REMARK: split
// FAST-VERSION: default
// FAST-VERSION: forced in factorize solve every_other_row
#include "matrices.h"

MATRIX_KERNEL(factorize) {
  FOR (k, 0, n)
    FOR (i, k + 1, n) {
      a[i][k] /= a[k][k];
      FOR (j, k + 1, n)
        a[i][j] -= a[i][k] * a[k][j];
    }
}

MATRIX_KERNEL(solve) {
  FOR (j, 0, n)
    FOR (i, 0, n) {
      FOR (k, 0, i)
        b[i][j] -= a[i][k] * b[k][j];
      b[i][j] /= a[i][i];
    }
}

MATRIX_KERNEL(every_other_row) {
  for (int k = 0; k < (int)n; k++)
    for (int i = k + 1; i < (int)n; i += 2) {
      T factor = a[i][k] /= a[k][k];
      for (int j = k + 1; j < (int)n; j++)
        a[i][j] -= factor * a[k][j];
    }
}

int main(void) { RUN(factorize), RUN(solve), RUN(every_other_row); }
