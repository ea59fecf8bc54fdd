/* Rows reached through a table of pointers repeat, overlap, or are shared between two
   tables, so different row numbers do not mean different memory. */
// FAST-VERSION: default
// FAST-VERSION: forced in sweep product fixed_rows
#include "check.h"

KERNEL void sweep(int n, unsigned **a) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      a[i][j] = a[i][j] * 3 + i;
}

KERNEL void product(int n, unsigned **restrict c, unsigned **restrict a, unsigned **restrict b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j] + 1;
}

KERNEL void fixed_rows(int n, unsigned **a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[0][j] = a[0][j] * 3 + a[1][i];
}

HELPER unsigned **table(unsigned *store, long rows, long step, long period) {
  unsigned **t = malloc(rows * sizeof *t);
  for (long i = 0; i < rows; i++)
    t[i] = store + i % period * step;
  return t;
}

int main(void) {
  EACH(n, -1, 0, 1, 2, 33, 201) {
    long e = extent(n) + 1;
    EACH(step, e, 1) EACH(period, e, 3) {
      unsigned *x = new_uints(e * e), *y = new_uints(e * e);
      unsigned **c = table(x, e, step, period), **a = table(y, e, e, e);
      unsigned **b = table(step == 1 ? x : y, e, e, e);
      sweep(n, c);
      fixed_rows(n, c);
      product(n, c, a, b);
      CONSUME(x, e * e), CONSUME(y, e * e);
      free(a), free(b), free(c);
    }
    show("rows", n);
  }
}
