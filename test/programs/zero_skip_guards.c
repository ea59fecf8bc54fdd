// Loops that skip zeros run as dense products, unless there is a zero.
// REMARK: packed
// REMARK: dense operands
// FAST-VERSION: forced in product scaled_and_shifted
#include "matrices.h"

MATRIX_KERNEL(product) {
  FOR (i, 0, n)
    FOR (k, 0, n)
      if (a[i][k] != 0)
        FOR (j, 0, n)
          c[i][j] += a[i][k] * b[k][j];
}

/* The test of the operands and the scaled rows both keep values in registers. */
MATRIX_KERNEL(scaled_and_shifted) {
  T *restrict out = c[0], *restrict shift = b[0];
  FOR (i, 0, n) {
    FOR (j, 0, n)
      out[i * n + j] *= 1.5;
    FOR (k, 0, n)
      if (a[i][k] != shift[i])
        FOR (j, 0, n)
          out[i * n + j] += (a[i][k] - shift[i]) * a[k][j];
  }
}

/* Skipping shows in the result: zero times infinity is not a number. */
HELPER void product_with_a_late_zero(long n, T a[n][n], T b[n][n], T c[n][n]) {
  a[n - 1][n - 1] = 0;
  b[n - 1][0] = __builtin_inf();
  product(n, a, b, c);
}

int main(void) { RUN(product), RUN(scaled_and_shifted), RUN(product_with_a_late_zero); }
