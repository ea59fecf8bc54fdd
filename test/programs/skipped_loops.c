// Inner loops that the data may skip are left alone: another order would run them all.
// REMARK: an inner loop may be skipped
// REMARK-NOT: loop nest optimized
// FORCED-REMARK: loop nest optimized
// FAST-VERSION: forced in chosen_rows chosen_products chosen_columns
#include "matrices.h"

MATRIX_KERNEL(chosen_rows) {
  FOR (i, 0, n)
    if (b[0][i] > b[i][0]) {
      T sum = 0;
      FOR (j, 0, n)
        sum += a[i][j] * b[0][j];
      c[0][i] = sum;
    }
}

MATRIX_KERNEL(chosen_products) {
  FOR (i, 0, n)
    FOR (j, 0, n)
      if (c[i][j] > 0)
        FOR (k, 0, n)
          c[i][j] += a[i][k] * b[j][k];
}

MATRIX_KERNEL(chosen_columns) {
  FOR (j, 0, n)
    if (b[0][j] > 0)
      FOR (i, 0, n)
        c[i][0] += b[0][j] * a[j][i];
}

int main(void) { RUN(chosen_columns), RUN(chosen_rows), RUN(chosen_products); }
