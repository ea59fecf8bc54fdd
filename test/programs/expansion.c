// Scalars and scratch rows that get a copy for each iteration, and whose last values are seen.
// REMARK: expanded
// FAST-VERSION: default
// FAST-VERSION: forced in scratch_row seen_between_steps line_solver total_of_sums
#include "matrices.h"

KERNEL void scratch_row(long n, T a[n][n], T b[n][n], T *row) {
  FOR (i, 0, n) {
    FOR (j, 0, n) {
      row[j] = 0;
      FOR (k, 0, n)
        row[j] += a[i][k] * b[k][j];
    }
    FOR (j, 0, n)
      a[i][j] = row[j];
  }
}

KERNEL void seen_between_steps(long n, T a[n][n], T b[n][n], T *last) {
  T sum = 0;
  FOR (t, 0, n) {
    FOR (i, 0, n) {
      sum = b[t][i];
      FOR (k, 0, n)
        sum += a[k][i] * a[t][k];
      b[t][i] = sum;
    }
    last[t] = sum;
  }
}

KERNEL void line_solver(long n, T a[n][n], T b[n][n], T *line) {
  FOR (i, 0, n) {
    line[0] = 1;
    FOR (j, 1, n)
      line[j] = a[i][j] / (n + 2 + line[j - 1] * line[j - 1]);
    for (long j = n - 2; j >= 0; j--)
      b[i][j] = line[j] * b[i][j + 1] + a[i][j];
  }
}

MATRIX_KERNEL(total_of_sums) {
  T total = 0;
  FOR (i, 0, n)
    FOR (j, 0, n) {
      T sum = -c[i][j];
      FOR (k, 0, n)
        sum += a[i][k] * b[k][j];
      total += sum * sum;
    }
  c[0][0] = total;
}

int main(void) { RUN(total_of_sums), RUN(scratch_row), RUN(seen_between_steps), RUN(line_solver); }
