// Loops that count blocks, or that skip every other element.
// REMARK: packed
// REMARK: time-tiled
// FAST-VERSION: default
// FAST-VERSION: forced in blocked_by_hand blocked_sweep checkerboard
#include "matrices.h"

#define BLOCK(i, start) FOR (i, start, (start + 8 < n ? start + 8 : n))

MATRIX_KERNEL(blocked_by_hand) {
  for (long i0 = 0; i0 < n; i0 += 8)
    for (long k0 = 0; k0 < n; k0 += 8)
      for (long j0 = 0; j0 < n; j0 += 8)
        BLOCK(i, i0) BLOCK(k, k0) BLOCK(j, j0) c[i][j] += a[i][k] * b[k][j];
}

/* Here the order of the blocks shows in the result. */
MATRIX_KERNEL(blocked_sweep) {
  for (long i0 = 1; i0 < n; i0 += 8)
    for (long j0 = 1; j0 < n; j0 += 8)
      BLOCK(i, i0) BLOCK(j, j0) a[i][j] = 0.5 * a[j][i] + a[i - 1][j - 1];
}

MATRIX_KERNEL(checkerboard) {
  FOR (step, 0, n)
    FOR (color, 0, 2)
      FOR (i, 1, n - 1)
        FOR (j, 1, n - 1)
          if ((i + j) % 2 == color)
            a[i][j] = 0.25 * (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]) - b[i][j];
}

int main(void) { RUN(blocked_by_hand), RUN(blocked_sweep), RUN(checkerboard); }
