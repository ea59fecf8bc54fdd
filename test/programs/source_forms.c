// Ways of writing a nest that must all be modeled, each run at sizes that reach its edges.
// FORCED-REMARK-NOT: not optimized
// FAST-VERSION: default
// FAST-VERSION: forced in padded_rows mirrored running_index walking_pointers counted_down
// FAST-VERSION: forced in every_other red_black banded hand_tiled zero_border clamped_border
// FAST-VERSION: forced in periodic two_rows skips_zeros switches_on_data clears_and_copies
// FAST-VERSION: forced in shifts_a_row three_buffers workspace mixed_fields strided_vector
// FAST-VERSION: forced in upper_then_scale chosen_addresses down_the_rows swapped_tables
// FAST-VERSION: forced in guarded_triangle byte_counters
#include "../hazards/check.h"

typedef unsigned element;

KERNEL void padded_rows(int n, element *a, const element *b) {
  for (int i = 1; i <= n; i++)
    for (int j = 1; j <= n; j++)
      a[i * (n + 2) + j] += b[(j - 1) * (n + 2) + i] + b[i * (n + 2) + i];
}
KERNEL void mirrored(int n, element *a, const element *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i * n + n - 1 - j] = a[i * n + j] * 3 + b[(n - 1 - j) * n + i];
}
KERNEL void running_index(int n, element *a, const element *b) {
  int at = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[at++] += b[j * n + i];
}
KERNEL void walking_pointers(int n, element *a, const element *b) {
  for (const element *row = b, *end = b + 4 * n; row != end; row += 4)
    for (int j = 0; j < n; j++)
      *a++ += row[1] * j;
}
KERNEL void counted_down(int n, element *a, const element *b) {
  for (size_t i = n; i-- > 0;)
    for (unsigned j = n; j--;)
      a[i * n + j] += b[j * n + i];
}
KERNEL void every_other(int n, element *a, const element *b) {
  for (int i = 0; i < n / 2; i++)
    for (int j = 0; j < n; j += 2)
      a[i * n + j] += b[2 * i * n + j] + b[(2 * i + 1) * n + j / 2];
}
KERNEL void red_black(int n, element *a, const element *b) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1 + i % 2; j < n - 1; j += 2)
      a[i * n + j] += a[i * n + j - 1] + a[(i - 1) * n + j] + b[i * n + j];
}
KERNEL void banded(int n, element *a, const element *b) {
  for (int i = 0; i < n; i++)
    for (int j = i > 3 ? i - 3 : 0; j < (i + 4 < n ? i + 4 : n); j++)
      a[i] = a[i] * 3 + b[i * n + j];
}
KERNEL void hand_tiled(int n, element *a, const element *b) {
  for (int block = 0; block < n; block += 8)
    for (int i = 0; i < n; i++)
      for (int j = block; j < block + 8 && j < n; j++)
        a[j * n + i] += b[i * n + j];
}
KERNEL void zero_border(int n, element *a, const element *b) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++)
      for (int d = 0; d < n / 4; d++)
        if (y + d - 2 >= 0 && y + d - 2 < n && (unsigned)(x - d) < (unsigned)n)
          a[y * n + x] += b[(y + d - 2) * n + x - d];
}
KERNEL void clamped_border(int n, element *a, const element *b) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++) {
      int above = y > 0 ? y - 1 : 0, right = x + 1 < n ? x + 1 : n - 1;
      a[y * n + x] = b[above * n + x] - b[y * n + right];
    }
}
KERNEL void periodic(int n, element *a, const element *b) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++)
      a[y * n + x] = b[(y + 1) % n * n + x] - b[y * n + (x + n - 1) % n];
}
KERNEL void two_rows(int n, element *a, const element *b) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      a[(i & 1) * n + j] = a[((i - 1) & 1) * n + j - 1] + b[i * n + j];
}
KERNEL void skips_zeros(int n, element *a, const element *b) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      if (b[i * n + k] % 3 != 0)
        for (int j = 0; j < n; j++)
          a[i * n + j] += b[i * n + k] * b[k * n + j];
}
KERNEL void switches_on_data(int n, element *a, const element *b) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      switch (b[i * n + j] % 5) {
      case 0:
        a[i * n + j] /= b[j] | 1;
        break;
      case 1:
      case 3:
        a[j] += 2;
        break;
      default:
        if (i > j)
          a[i * n + j] ^= b[i];
      }
}
KERNEL void clears_and_copies(int n, element *a, const element *b) {
  for (int t = 0; t < 3; t++) {
    memset(a, t, (size_t)n * n * sizeof *a);
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        a[i * n + j] += b[j * n + i];
    memcpy(a + n * n, a, (size_t)n * n * sizeof *a);
  }
}
KERNEL void shifts_a_row(int n, element *a, const element *b) {
  for (int i = 0; i < n; i++) {
    memmove(a + 1, a, (n - 1) * sizeof *a);
    for (int j = 0; j < n; j++)
      a[j] += b[i * n + j];
    memmove(a, a + 2, n * sizeof *a);
  }
}
KERNEL void three_buffers(int n, element *a, const element *b) {
  element *old = a, *now = a + n, *next = a + 2 * n;
  for (int t = 0; t < n; t++) {
    for (int j = 1; j < n; j++)
      next[j] = now[j - 1] - old[j] + b[j];
    element *spare = old;
    old = now, now = next, next = spare;
  }
}
KERNEL void workspace(int n, element *a, const element *b) {
  element *second = a + b[0] % 4 + n * n;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      second[j * n + i] = a[i * n + j] += b[j];
}
KERNEL void mixed_fields(int n, element *a, const element *b) {
  struct record {
    uint16_t count;
    uint8_t flag, spare;
    element sum;
  } *records = (struct record *)a;
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      records[i * n + j].sum += b[j] * records[i * n + j].flag;
      records[i * n + j].count++;
    }
}
KERNEL void strided_vector(int n, element *a, const element *b) {
  long step = b[0] % 3;
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      a[j * step] = a[j * step] * 3 + b[i * n + j];
}
KERNEL void upper_then_scale(int n, element *a, const element *b) {
  element factor = b[1] % 3;
  for (int j = 0; j < n; j++) {
    if (factor == 0)
      for (int i = 0; i <= j; i++)
        a[j * n + i] = 0;
    else if (factor != 1)
      for (int i = 0; i <= j; i++)
        a[j * n + i] *= factor;
    for (int k = 0; k < n; k++)
      for (int i = 0; i <= j; i++)
        a[j * n + i] += b[k * n + j] * b[k * n + i];
  }
}

KERNEL void chosen_addresses(int n, element *a, const element *b) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      element *to = b[i * n + j] & 4 ? &a[i * n + j] : &a[n * n + j * n + i];
      *to += *(b[i] & 8 ? &b[j] : i == j ? &a[i * n] : &b[j * n + i]);
    }
}
KERNEL void down_the_rows(int n, element **a, const element *b) {
  for (int x = 0; x < n; x++)
    for (int y = 1; y < n - 1; y++)
      a[y][x] += a[y - 1][x] + a[y + 1][x] + b[x];
}
KERNEL void swapped_tables(int n, element **now, element **next) {
  for (int t = 0; t < n; t++) {
    for (int y = 1; y < n / 2 - 1; y++)
      for (int x = 1; x < n; x++)
        next[y][x] = now[y - 1][x] + now[y + 1][x - 1];
    element **old = now;
    now = next, next = old;
  }
}
HELPER void row_table(int n, element *a, const element *b) {
  element *rows[40];
  for (int i = 0; i < n; i++)
    rows[i] = a + (i * 41 % n) * n;
  down_the_rows(n, rows, b), swapped_tables(n, rows, rows + n / 2);
}
KERNEL void guarded_triangle(int n, element *a, const element *b) {
  for (int j = 0; j < n; j++)
    for (int k = 0; k < n; k++) {
      a[j * n + k] += b[k];
      if (a[j * n + k] % 3 != 0)
        for (int i = k + 1; i < n; i++)
          a[j * n + i] -= b[k * n + i];
    }
}
KERNEL void byte_counters(int n, element *a, const element *b) {
  for (uint8_t j = 0; j < n; j++)
    for (uint8_t i = 1; i < n; i++)
      a[i * n + j] += a[(i - 1) * n + j] + b[j];
}

#define RUN(f)                                                                                     \
  EACH(n, 0, 1, 2, 3, 7, 20, 33) {                                                                 \
    size_t count = 3 * square(n + 2);                                                              \
    element *a = new_uints(count), *b = new_uints(count);                                          \
    f(n, a, b);                                                                                    \
    CONSUME(a, count), free(b), show(#f, n);                                                       \
  }

__attribute__((optnone)) int main(void) {
  RUN(padded_rows) RUN(mirrored) RUN(running_index) RUN(walking_pointers) RUN(counted_down);
  RUN(every_other) RUN(red_black) RUN(banded) RUN(hand_tiled) RUN(zero_border);
  RUN(clamped_border) RUN(periodic) RUN(two_rows) RUN(skips_zeros) RUN(switches_on_data);
  RUN(clears_and_copies) RUN(shifts_a_row) RUN(three_buffers) RUN(workspace) RUN(mixed_fields);
  RUN(strided_vector) RUN(upper_then_scale);
  RUN(chosen_addresses) RUN(row_table) RUN(byte_counters) RUN(guarded_triangle);
}
