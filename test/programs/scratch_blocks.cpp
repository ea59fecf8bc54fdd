// Blocks that a loop allocates for itself, and indices that take turns.
// FORCED-REMARK-NOT: `malloc`
// FORCED-REMARK-NOT: `operator
// FORCED-REMARK: loop nest not optimized
// FAST-VERSION: default
// FAST-VERSION: forced in sweeps copies_columns toggles chooses_by_parity wraps_both_ways
#include "../hazards/check.h"
#include <vector>

KERNEL void sweeps(int n, int m, double *d) {
  for (int j = 0; j < m; j++) {
    double *c = (double *)malloc((n + 1) * sizeof *c);
    if (!c)
      abort();
    c[0] = d[j];
    for (int i = 1; i < n; i++)
      c[i] = 1 / (4 - d[i * m + j] * c[i - 1]);
    for (int i = n - 2; i >= 0; i--)
      d[i * m + j] -= c[i] * d[(i + 1) * m + j];
    free(c);
  }
}
// The vector has no block if `depth` is 0.
KERNEL void copies_columns(size_t n, size_t depth, const double *a, double *c) {
  for (size_t j = 0; j < n; j++) {
    std::vector<double> column(depth);
    for (size_t k = 0; k < depth; k++)
      column[k] += a[k * n + j];
    for (size_t i = 0; i < n; i++) {
      c[i * n + j] *= 3;
      for (size_t k = 0; k < depth; k++)
        c[i * n + j] += a[i * n + k] * column[k];
    }
  }
}
// Each block outlives its iteration.
KERNEL void keeps_last_row(int n, double *a, double *last) {
  for (int i = 0; i < n; i++) {
    double *row = (double *)malloc(n * sizeof *row);
    if (!row)
      abort();
    for (int j = 0; j < n; j++)
      a[j * n + i] += row[j] = last[n - 1 - j] + a[j * n + i];
    free(last);
    last = row;
  }
  free(last);
}
KERNEL void toggles(int n, int steps, double *a) {
  int now = 0, before = 1, after = 2;
  bool is_odd = false;
  for (int t = 0, level = 1; t < steps; t++, level = 3 - level, is_odd = !is_odd) {
    for (int i = 1; i < n; i++) {
      a[after * n + i] = a[now * n + i - 1] - a[before * n + i];
      a[(2 + level) * n + i] += a[(5 + is_odd) * n + i - 1];
    }
    int oldest = before;
    before = now, now = after, after = oldest;
  }
}
KERNEL void chooses_by_parity(int n, int steps, double *a, double *b) {
  for (int t = 0; t < steps; t++) {
    double *from = t % 2 ? b : a, *to = t % 2 ? a : b;
    for (int i = 1; i < n; i++)
      to[i] = from[i - 1] - 0.7 * from[i];
  }
}
KERNEL void wraps_both_ways(int n, int shift, double *a) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      a[i * n + j] += a[((i - shift) % n + n) % n * n + j];
}

HELPER void try_all(long n) {
  size_t element_count = 7 * square(n);
  double *a = new_doubles(element_count), *c = new_doubles(element_count);
  sweeps(n, n + 3, a);
  copies_columns(n, n, a, c), copies_columns(n, 0, a, c);
  keeps_last_row(n, a, new_doubles(extent(n)));
  toggles(n, 7, c);
  chooses_by_parity(n, 5, a, c), chooses_by_parity(n, 4, a, a + 1);
  EACH(shift, -3 * n, 1, n - 1, n, 2 * n + 1) wraps_both_ways(n, shift, a);
  CONSUME(a, element_count), CONSUME(c, element_count), show("blocks", n);
}

int main() { EACH(n, 0, 1, 2, 7, 41) try_all(n); }
