// Statements of one tile whose operands cover different parts of a cache block.
// FORCED-REMARK: packed
// FAST-VERSION: default
// FAST-VERSION: forced in last_columns
#include "matrices.h"

KERNEL void last_columns(long n, long first, T a[n][n], T b[n][n], T c[n][n], T d[n][n]) {
  FOR (i, 0, n)
    FOR (k, 0, n)
      FOR (j, 0, n) {
        c[i][j] += a[i][k] * b[k][j];
        if (j >= first)
          d[i][j] += b[i][k] * a[k][j];
      }
}

int main(void) {
  EACH(n, 7, 107) EACH(columns, 0, 3, 20) {
    T *a = new_matrix(n), *b = new_matrix(n), *c = new_matrix(n), *d = new_matrix(n);
    last_columns(n, n - columns, (void *)a, (void *)b, (void *)c, (void *)d);
    free(a), free(b), CONSUME(c, square(n)), CONSUME(d, square(n)), show("last_columns", n);
  }
}
