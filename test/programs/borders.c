// Sums whose bounds follow their outputs: padded filters, correlations and all pairs but one.
// REMARK: split
// REMARK: vectorized
// REMARK-NOT: no faster order
// FAST-VERSION: default
// FAST-VERSION: forced in padded_filter autocorrelation all_but_the_diagonal
#define ELEMENT float
#include "matrices.h"

MATRIX_KERNEL(padded_filter) {
  long taps = n % 6 + 1, pad = n % 5 - 1;
  if (taps > n)
    return;
  FOR (y, 0, n)
    FOR (x, 0, n) {
      T sum = 0;
      FOR (u, 0, taps)
        FOR (v, 0, taps)
          if (y + u - pad >= 0 && y + u - pad < n && x + v - pad >= 0 && x + v - pad < n)
            sum += a[y + u - pad][x + v - pad] * b[u][v];
      c[y][x] = sum;
    }
}

MATRIX_KERNEL(autocorrelation) {
  FOR (lag, 0, n) {
    T sum = 0;
    FOR (i, lag, n)
      sum += a[0][i] * a[0][i - lag];
    c[0][lag] = sum;
  }
}

MATRIX_KERNEL(all_but_the_diagonal) {
  FOR (i, 0, n) {
    T sum = b[0][i];
    FOR (j, 0, n)
      if (j != i)
        sum -= a[i][j] * b[0][j];
    c[0][i] = sum;
  }
}

int main(void) { RUN(padded_filter), RUN(autocorrelation), RUN(all_but_the_diagonal); }
