// Loops and block transfers that run through all the rows of an array, and strides in any order.
// FORCED-REMARK-NOT: not optimized
// FAST-VERSION: forced in product_bound wrapping_bound folded whole_rows row_pointer pointer_range
// FAST-VERSION: forced in any_order two_widths from_minus_radius
#include "../hazards/check.h"

enum { ELEMENT_COUNT = 3000 };
typedef unsigned element;

KERNEL void product_bound(int h, int w, int channels, const element *in, element *out) {
  for (int p = 0; p < h * w; p++)
    for (int c = 0; c < channels; c++)
      out[c * h * w + p] += in[c * h * w + p] * c;
}
// The product wraps for some sizes.
KERNEL void wrapping_bound(unsigned h, unsigned w, int steps, element *a) {
  for (int t = 0; t < steps; t++)
    for (unsigned p = 0; p < h * w; p++)
      a[p] = a[p] * 3 + t;
}
KERNEL void folded(int h, int w, int steps, element *a, element *b) {
  for (int t = 0; t < steps; t++) {
    for (int y = 1; y < h; y++)
      for (int x = 0; x < w; x++)
        b[y * w + x] = a[(y - 1) * w + x] + a[y * w + x];
    for (int p = 0; p < h * w; p++)
      if (b[p] & 16)
        a[p] = a[p] * 3 + b[p] + p;
  }
}
// `size` need not be a number of rows.
KERNEL void whole_rows(int h, int w, long size, element *a, element *b) {
  for (int t = 0; t < 20 + h; t++) {
    for (int y = 1; y < h; y++)
      for (int x = 0; x < w; x++)
        b[y * w + x] += a[(y - 1) * w + x] + a[y * w + x];
    for (long p = 0; p < size; p++)
      b[p] = b[p] * 3 + 1;
    memcpy(a, b, size * sizeof *a);
  }
}
KERNEL void row_pointer(int h, long w, int n, element *a) {
  for (element *row = a; row < a + h * w; row += w)
    for (int x = 0; x < n; x++)
      row[x] = row[x] * 3 + x;
}
// A rest that is not a whole step is stepped over.
KERNEL void pointer_range(int n, char *begin, char *end, const char *stop) {
  for (int t = 0; t < n; t++)
    for (char *p = begin; p < stop; p += 4) {
      *(element *)p = *(element *)p * 3 + t;
      if (p + 4 == end)
        break;
    }
}
KERNEL void any_order(int n, long first, long second, element *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        a[i * first + j * second + k] = a[i * first + j * second + k] * 3 + i + 2 * j;
}
KERNEL void two_widths(int n, const long *widths, element *restrict a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[j * widths[0] + i] += a[j * widths[1] + i] * 3;
}
KERNEL void from_minus_radius(int n, int r, const element *in, element *out) {
  for (int x = 0; x < n; x++)
    for (int y = -r; y <= r; y++)
      for (int d = -r; d <= r; d++) {
        int at = x + d < 0 ? 0 : x + d;
        out[x] += in[at > n - 1 ? n - 1 : at] * in[(y + r) * (2 * r + 1) + d + r];
      }
}

#define TRY(label, call)                                                                           \
  do {                                                                                             \
    element *a = new_uints(ELEMENT_COUNT), *b = new_uints(ELEMENT_COUNT);                          \
    call, CONSUME(a, ELEMENT_COUNT), CONSUME(b, ELEMENT_COUNT), show(label, n);                    \
  } while (0)

HELPER void try_all(long n) {
  EACH(w, -3, 0, 1, 9) {
    TRY("product_bound", product_bound(n, w, 5, a, b));
    TRY("folded", folded(n, w, 4, a, b));
  }
  if (n <= 0)
    return;
  EACH(h, 16, 0x10000001) TRY("wrapping_bound", wrapping_bound(h, 16 * n, 3, a));
  EACH(w, 0, 9)
  EACH(size, 0, 5, 9 * n, 9 * n + 4, 9 * n + 18) TRY("whole_rows", whole_rows(n, w, size, a, b));
  EACH(w, -2, 0, 3, 9) TRY("row_pointer", row_pointer(n, w, 7, a + 100));
  EACH(rest, 0, 2)
  TRY("pointer_range", pointer_range(3, (char *)a, (char *)(a + n) + rest, (char *)(a + 50)));
  EACH(first, -n, 0, n - 1, n, n * n - 1, n * n)
  EACH(second, 0, n, n + 1, n * n) TRY("any_order", any_order(n, first, second, a + 150));
  EACH(more, 0, 1) TRY("two_widths", two_widths(n, (long[]){n, n + more}, a));
  EACH(r, -1, 0, 2) TRY("from_minus_radius", from_minus_radius(n, r, a, b));
}

int main(void) { EACH(n, -2, 0, 1, 2, 11) try_all(n); }
