// Addresses that depend on a select. Its condition may differ in each iteration, so neither a
// hoisted load nor a counter's step may be derived from one of its operands.
// FAST-VERSION: forced in selected_column
#include "matrices.h"

long column_offsets[] = {0, 0, 1, 0, 0, 4};

MATRIX_KERNEL(selected_column) {
  FOR (i, 0, n)
    FOR (k, 0, n)
      FOR (j, 0, n - 5)
        c[i][j] += a[i][k] * b[k][j + (a[0][j] > 0.25 ? 2 : 5)];
}

MATRIX_KERNEL(selected_table_entry) {
  FOR (i, 0, n)
    FOR (k, 0, n)
      FOR (j, 0, n - 9) {
        long side = a[0][j] > 0.25 ? 2 : 5;
        c[i][j] += a[i][k] * (&b[0][0] + side)[column_offsets[side] + k * n + j];
      }
}

MATRIX_KERNEL(selected_step) {
  FOR (i, 0, n)
    FOR (k, 0, n) {
      long column = 0;
      FOR (j, 0, n / 3 - 1) {
        column += a[0][j] > 0.25 ? 3 : 1;
        c[i][j] += a[i][k] * b[k][column];
      }
    }
}

int main(void) { RUN(selected_column), RUN(selected_table_entry), RUN(selected_step); }
