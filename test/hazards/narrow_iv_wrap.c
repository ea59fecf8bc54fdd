/* Unsigned and narrow counters wrap around during the loop, in the exit test or in a
   subscript, so they do not behave like unbounded integers. */
// FAST-VERSION: default
// FAST-VERSION: forced in byte_counter byte_subscript signed_byte short_compare
#include "check.h"

KERNEL void byte_counter(int n, uint8_t from, uint8_t to, unsigned (*a)[256]) {
  for (uint8_t j = from; j != to; j++)
    for (int i = 0; i < n; i++)
      a[i][j] = a[i][j] * 3 + j;
}

KERNEL void byte_subscript(int n, unsigned *restrict ring, const unsigned *restrict x) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      ring[(uint8_t)(i + j)] = ring[(uint8_t)(i + j)] * 5 + x[j];
}

KERNEL void signed_byte(int n, int start, unsigned (*a)[256]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      a[i][128 + (int8_t)(start + j)] = a[i][128 + (int8_t)(start + j)] * 3 + j;
}

KERNEL void down_through_zero(size_t n, unsigned (*a)[256]) {
  for (unsigned j = 255; j < 256; j--)
    for (size_t i = n - 1; i < n; i--)
      a[i][j] = a[i][j] * 3 + a[i][255 - j];
}

KERNEL void short_compare(int n, uint16_t base, unsigned (*a)[256]) {
  for (int j = 0; j < 256; j++)
    for (int i = 0; i < n; i++)
      if ((uint16_t)(base + i) < j)
        a[i][j] += 9;
}

int main(void) {
  EACH(n, SIZES) {
    size_t s = extent(n) * 256;
    unsigned *a = new_uints(s), *x = new_uints(extent(n));
    unsigned (*rows)[256] = (unsigned (*)[256])a;
    EACH(from, 0, 100, 200, 255) EACH(to, 0, 50, 200) byte_counter(n, from, to, rows);
    mix(a, s * 4), show("byte_counter", n);
    byte_subscript(n, a, x);
    mix(a, s * 4), show("byte_subscript", n);
    EACH(start, -128, 0, 120) signed_byte(n, start, rows);
    mix(a, s * 4), show("signed_byte", n);
    down_through_zero(n < 0 ? 0 : n, rows);
    mix(a, s * 4), show("down_through_zero", n);
    EACH(base, 0, 32760, 65500) short_compare(n, base, rows);
    CONSUME(a, s), show("short_compare", n);
    free(x);
  }
}
