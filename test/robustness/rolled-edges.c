// At the edge of vector lanes an unrolled loop is rolled up again, while a temporary moves with it.
// RUN: %compare %s -lory-force -lory-tiny-tiles -lory-vector-bytes=64 -lory-vector-registers=32 \
// RUN:   -march=native | FileCheck %s --implicit-check-not="internal error"
// CHECK: expanded
#include "../hazards/check.h"

KERNEL void sweep(int n, int i, double **a, double **b, double **c, double *last) {
  for (int k = n - 1; k > i; k--) {
    for (int l = 2; l < n; l += 2) {
      b[i][l] += 3 / c[k][l];
      last[k] = 1.5 - b[i][l] + a[i][l] * a[i][k];
    }
  }
}

HELPER double **new_rows(long n) {
  double **rows = malloc(n * sizeof *rows), *cells = new_doubles(square(n));
  for (long i = 0; i < n; i++)
    rows[i] = cells + i * n;
  return rows;
}

int main(void) {
  EACH(n, 9, 50, 131) {
    double **a = new_rows(n), **b = new_rows(n), **c = new_rows(n), *last = new_doubles(n);
    sweep(n, n / 4, a, b, c, last);
    CONSUME(a[0], square(n)), CONSUME(b[0], square(n)), CONSUME(last, n), show("sweep", n);
  }
}
