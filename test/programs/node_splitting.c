// Closures whose pivot row and column change while they are in use.
// REMARK: expanded, split
// FAST-VERSION: forced in shortest every_step_shows eliminate_all_other_rows with_the_pivot_saved
#define ELEMENT unsigned
#include "matrices.h"

MATRIX_KERNEL(shortest) {
  FOR (k, 0, n)
    FOR (i, 0, n)
      FOR (j, 0, n) {
        T through = a[i][k] + a[k][j];
        a[i][j] = through < a[i][j] ? through : a[i][j];
      }
}

MATRIX_KERNEL(every_step_shows) {
  FOR (k, 0, n)
    for (long j = n - 1; j >= 0; j--)
      FOR (i, 0, n)
        a[i][j] = a[i][j] * 3 + (a[i][k] ^ a[k][j]);
}

MATRIX_KERNEL(eliminate_all_other_rows) {
  FOR (k, 0, n)
    FOR (i, 0, n)
      if (i != k) {
        T factor = a[i][k] / 64;
        FOR (j, 0, n)
          a[i][j] -= factor * a[k][j];
      }
}

MATRIX_KERNEL(with_the_pivot_saved) {
  FOR (k, 0, n)
    FOR (i, 0, n) {
      T to_pivot = a[i][k];
      if (to_pivot % 8 != 0)
        FOR (j, 0, n)
          a[i][j] += to_pivot ^ a[k][j];
    }
}

int main(void) {
  RUN(with_the_pivot_saved), RUN(eliminate_all_other_rows), RUN(shortest), RUN(every_step_shows);
}
