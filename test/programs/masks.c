// Lanes that must not store, divide or set errno.
// FORCED-REMARK: vectorized
// FAST-VERSION: default
// FAST-VERSION: forced in guarded_store guarded_division guarded_root
#define ELEMENT int
#include "matrices.h"
#include <errno.h>
#include <math.h>

MATRIX_KERNEL(guarded_store) {
  FOR (j, 0, n)
    FOR (i, 1, n)
      if (a[i][j] > b[i - 1][j])
        b[i][j] = c[i][j] + b[i - 1][j];
}

MATRIX_KERNEL(guarded_division) {
  FOR (i, 0, n)
    FOR (j, 0, n)
      FOR (k, 0, n)
        if (b[k][j] & 3)
          c[i][j] += a[i][k] / (b[k][j] & 3);
}

KERNEL void guarded_root(long n, T a[n][n], float *b, int *error) {
  FOR (i, 0, n) {
    float sum = 0;
    FOR (j, 0, n)
      if (a[i][j] > 60)
        sum = sqrtf(sum + (a[i][j] - 60));
    b[i] = sum;
  }
  *error = errno;
}

int main(void) { errno = 0, RUN(guarded_store), RUN(guarded_division), RUN(guarded_root); }
