/* Nests whose only obstacle is a call to a visible function. */
// FAST-VERSION: forced in multiply_matrices solve_blocks reduce_blocks smooth_rows keep_last_row
// REMARK: it calls `replaceable_scale`
// REMARK: it calls `sum_recursively`
// FLAGS: -ffp-contract=off
#include "../hazards/check.h"

#define CALLEE static __attribute__((noinline))

CALLEE void add_scaled_row(int n, double factor, const double *source, double *target) {
  for (int j = 0; j < n; j++)
    target[j] += factor * source[j];
}

KERNEL void multiply_matrices(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      add_scaled_row(n, a[i * n + k], b + k * n, c + i * n);
}

CALLEE void subtract_product(const double *matrix, const double *x, double *y) {
  for (int p = 0; p < 2; p++)
    y[p] = y[p] - matrix[2 * p] * x[0] - matrix[2 * p + 1] * x[1];
}

CALLEE void eliminate_block(const double *matrix, const double *previous, double *current) {
  double scaled[2] = {previous[0] * 0.25, previous[1] * 0.125};
  subtract_product(matrix, scaled, current);
}

KERNEL void solve_blocks(int n, const double *matrix, double (*x)[n][2]) {
  for (int line = 0; line < n; line++)
    for (int i = 1; i < n; i++)
      eliminate_block(matrix, x[line][i - 1], x[line][i]);
}

/* The loop has a constant trip count, and branches on its counter. */
CALLEE void eliminate_entries(const double *matrix, double *x) {
  for (int k = 0; k < 4; k++)
    for (int p = 0; p < 4; p++)
      if (p != k)
        x[p] -= matrix[(p + k) % 4] * 0.25 * x[k];
}

KERNEL void reduce_blocks(int n, const double *matrix, double *x) {
  for (int line = 0; line < n; line++)
    for (int i = 0; i < n; i++) {
      double *block = x + (line * n + i) * 4;
      if (i > 0)
        subtract_product(matrix, block - 4, block);
      eliminate_entries(matrix, block);
    }
}

CALLEE void filter_row(int n, const double *input, double *output) {
  double state = 0;
  for (int i = 0; i < n; i++)
    output[i] = state = state * 0.5 + input[i];
}

/* Nothing reads `row` after the nest. */
KERNEL void smooth_rows(int m, int n, double *image) {
  double row[301];
  for (int y = 0; y < m; y++) {
    filter_row(n, image + y * n, row);
    for (int x = 0; x < n; x++)
      image[y * n + x] -= row[n - 1 - x];
  }
}

/* Here `row` is read after the nest. */
KERNEL double keep_last_row(int m, int n, int index, double *image) {
  double row[301];
  for (int y = 0; y < m; y++) {
    filter_row(n, image + y * n, row);
    for (int x = 0; x < n; x++)
      image[y * n + x] -= row[n - 1 - x];
  }
  return row[index];
}

__attribute__((weak)) void replaceable_scale(double *element) { *element *= 3; }

KERNEL void scale_columns(int n, double *a) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      replaceable_scale(&a[i * n + j]);
}

CALLEE double sum_recursively(const double *x, int count) {
  return count < 2 ? x[0] : sum_recursively(x, count / 2) - sum_recursively(x + 1, count / 3);
}

KERNEL void sum_prefixes(int n, const double *a, double *b) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      b[i * n + j] = sum_recursively(a, i % 8);
}

int main(void) {
  EACH(n, 1, 2, 7, 33, 65) {
    double *a = new_doubles(square(n) + 4), *b = new_doubles(square(n));
    double *c = new_doubles(4 * square(n));
    multiply_matrices(n, a, b, c);
    solve_blocks(n, a, (void *)c);
    reduce_blocks(n, a, c);
    smooth_rows(n, n, b);
    mix_double(keep_last_row(n, n, n / 2, b));
    scale_columns(n, b);
    mix(b, square(n) * sizeof *b);
    sum_prefixes(n, a, b);
    /* Overlapping arguments run the code behind the failed check. */
    if (n < 8)
      multiply_matrices(n, a, c, c);
    CONSUME(a, square(n)), CONSUME(b, square(n)), CONSUME(c, 4 * square(n));
    show("calls", n);
  }
}
