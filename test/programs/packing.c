// Products whose operands are packed: scaled, transposed, triangular, and with an epilogue.
// REMARK: packed
// REMARK: cache-tiled
// REMARK-NOT: not optimized
// FAST-VERSION: default
// FAST-VERSION: forced in scaled triangular distances stops_midway
#include "matrices.h"

MATRIX_KERNEL(scaled) {
  FOR (i, 0, n)
    FOR (j, 0, n)
      FOR (k, 0, n)
        c[i][j] += 0.3 * a[k][i] * b[j][k];
}

MATRIX_KERNEL(triangular) {
  FOR (i, 0, n)
    FOR (j, 0, i + 1)
      FOR (k, 0, n)
        c[i][j] += a[i][k] * b[j][k] + b[i][k] * a[j][k];
}

MATRIX_KERNEL(distances) {
  FOR (i, 0, n)
    FOR (j, 0, n) {
      T sum = 0;
      FOR (k, 0, n)
        sum += (a[i][k] - b[j][k]) * (a[i][k] - b[j][k]);
      c[i][j] = sum > n ? sum : c[i][j];
    }
}

MATRIX_KERNEL(stops_midway) {
  long last = n + n / 2;
  FOR (i, 0, n)
    FOR (j, 0, i)
      FOR (k, 0, n) {
        if (i + k > last)
          return;
        c[j][i] = 0.5 * c[j][i] + a[i][k] * b[j][k];
      }
}

int main(void) { RUN(scaled), RUN(triangular), RUN(distances), RUN(stops_midway); }
