// Time tiles, a wavefront of rows, and a repeated sweep on a sheared copy.
// REMARK: time-tiled
// REMARK: wavefront
// REMARK: expanded
// FAST-VERSION: default
// FAST-VERSION: forced in two_grids one_sweep many_sweeps
#include "matrices.h"

MATRIX_KERNEL(two_grids) {
  FOR (t, 0, n) {
    FOR (i, 1, n - 1)
      FOR (j, 1, n - 1)
        b[i][j] = 0.24 * (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]);
    FOR (i, 1, n - 1)
      FOR (j, 1, n - 1)
        a[i][j] = 0.26 * (b[i - 1][j] + b[i + 1][j] + b[i][j - 1] + b[i][j + 1]);
  }
}

MATRIX_KERNEL(one_sweep) {
  FOR (i, 1, n - 1)
    FOR (j, 1, n - 1)
      a[i][j] = (a[i - 1][j + 1] + a[i][j - 1] + a[i + 1][j]) / 3;
}

MATRIX_KERNEL(many_sweeps) {
  FOR (t, 0, n)
    FOR (i, 1, n - 1)
      FOR (j, 1, n - 1)
        a[i][j] = (a[i - 1][j + 1] + a[i][j - 1] + a[i + 1][j] + b[i][j]) / 3;
}

int main(void) { RUN(two_grids), RUN(one_sweep), RUN(many_sweeps); }
