/* Loads whose subscripts are not affine. The original code must run where a store reaches them. */
// FAST-VERSION: forced in diffuse multiply_rows look_up multiply_packed wrap_around clamp_index
// FAST-VERSION: forced in gather_where shift_narrow
// TRANSFORMATIONS: packed
// FLAGS: -ffp-contract=off
#include "../hazards/check.h"

KERNEL void diffuse(int n, const int *rows, const int *columns, const double *in, double *out) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++)
      out[y * n + x] = (in[rows[y] * n + x] - in[y * n + x]) / (2 + in[y * n + columns[x]]);
}

KERNEL void multiply_rows(int n, const int *rows, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + rows[k]] * b[rows[n - 1 - k] * n + j];
      c[i * n + j] = sum;
    }
}

/* The inner loops are an affine product. */
KERNEL void multiply_selected(int n, const int *offsets, const double *a, const double *b,
                              double *c) {
  for (int batch = 0; batch < n; batch++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++)
          c[i * n + j] += a[offsets[batch] + i * n + k] * b[offsets[batch] + k * n + j];
}

KERNEL void look_up(int n, const unsigned char *codes, const double *table, double *out) {
  for (int x = 0; x < n; x++)
    for (int y = 0; y < n; y++)
      out[y * n + x] += table[codes[y * n + x]];
}

KERNEL void multiply_packed(int n, const double *triangle, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k <= i; k++)
        c[i * n + j] += triangle[i * (i + 1) / 2 + k] * b[k * n + j];
}

KERNEL void wrap_around(int n, const double *roots, const double *in, double *out) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      out[i] += in[k] * roots[i * k % n];
}

KERNEL void clamp_index(int n, const unsigned *indices, const double *in, double *out) {
  for (int x = 0; x < n; x++)
    for (int y = 0; y < n; y++) {
      unsigned index = indices[y * n + x], last = n - 1;
      out[y * n + x] = in[index < last ? index : last];
    }
}

/* Where `columns` is negative it is far out of bounds. */
KERNEL void gather_where(int n, const int *columns, const double *in, double *out) {
  for (int x = 0; x < n; x++)
    for (int y = 0; y < n; y++)
      if (columns[x] >= 0)
        out[y * n + x] += in[y * n + columns[x]];
}

/* The unsigned sum wraps around if an offset is huge. */
KERNEL void shift_narrow(unsigned n, const unsigned *offsets, const double *in, double *out) {
  for (unsigned x = 0; x < n; x++)
    for (unsigned y = 0; y < n; y++)
      out[y * n + x] = in[offsets[y] + x + 5];
}

KERNEL void overwrite_table(int n, const int *rows, const int *in, int *out) {
  for (int x = 0; x < n; x++)
    for (int y = 0; y < n; y++)
      out[y * n + x] = in[rows[y] * n + x];
}

HELPER int *new_indices(size_t count, int low, int high) {
  int *indices = malloc(count * sizeof *indices);
  for (size_t i = 0; i < count; i++)
    indices[i] = low + (int)(next_random() % (high - low));
  return indices;
}

int main(void) {
  /* `shift` makes the indices reach the output, which lies before or after the input. */
  EACH(n, 0, 1, 2, 9, 37) EACH(shift, 0, 1, -1) {
    int m = extent(n), size = m * m + 256;
    double *memory = new_doubles(3 * size), *in = memory + size;
    double *out = shift < 0 ? in - m * m : in + m * m, *separate = new_doubles(size);
    int *rows = new_indices(m, shift, m + shift), *columns = new_indices(m, 0, m);
    unsigned *random = new_uints(size);
    diffuse(n, rows, columns, in, out);
    mix(memory, 3 * size * sizeof *memory);
    multiply_rows(n, rows, in, in, out);
    multiply_selected(n, columns, in, in, separate);
    look_up(n, (unsigned char *)random, in, shift ? out : separate);
    multiply_packed(n, in, separate, shift ? in : out);
    wrap_around(n, in, separate, shift ? in + m - 1 : out);
    mix(memory, 3 * size * sizeof *memory);
    for (int i = 0; i < m * m; i += 2)
      random[i] %= m;
    clamp_index(n, random, in, shift ? in + m - 1 : separate);
    columns[m / 2] = shift ? -2000000000 : -1;
    gather_where(n, columns, in + 1, separate);
    mix(separate, size * sizeof *separate);
    for (int i = 0; i < m; i++)
      random[i] = i % 3 + 5 * (shift < 0 ? -1 : 0);
    shift_narrow(n, random, in, separate);
    int *table = new_indices(size, 0, m), *indices = new_indices(size, 0, m);
    overwrite_table(n, shift ? table : indices, indices, table);
    CONSUME(memory, 3 * size), CONSUME(separate, size), CONSUME(table, size);
    free(rows), free(columns), free(random), free(indices);
    show("indexed", n);
  }
}
