/* A bound, a factor and a base pointer are loaded from fixed addresses and look invariant,
   but a store inside the nest changes them. */
// FAST-VERSION: default
// FAST-VERSION: forced in bound_in_array pivot_in_array
#include "check.h"
struct buffer {
  unsigned *data;
};

KERNEL void bound_in_array(const int *limit, int (*a)[320]) {
  for (int i = 0; i < *limit; i++)
    for (int j = 0; j < *limit; j++)
      a[j][i] = a[j][i] / 2;
}

KERNEL void pivot_in_array(long n, long p, unsigned *a) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      a[i * n + j] = a[i * n + j] * 3 + a[p];
}

KERNEL void base_replaced(long n, long when, struct buffer *b, unsigned *other) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < n; j++)
      b->data[j + 1] += b->data[0];
    if (i == when)
      b->data = other;
  }
}

KERNEL void buffers_swapped(long n, struct buffer *from, struct buffer *to) {
  for (long t = 0; t < 9; t++) {
    for (long j = 0; j < n; j++)
      to->data[j] = from->data[j] * 3 + from->data[j + 1];
    unsigned *old = from->data;
    from->data = to->data, to->data = old;
  }
}

int main(void) {
  EACH(n, SIZES) {
    long e = extent(n), s = e * e;
    EACH(at, 0, e / 2 * 321, 320 * 320 - 1) {
      int *g = (int *)new_uints(320 * 320);
      g[at] = n;
      bound_in_array(g + at, (void *)g);
      CONSUME(g, 320 * 320);
    }
    show("bound_in_array", n);
    unsigned *a = new_uints(s + 1), *x = new_uints(e + 1);
    EACH(p, 0, s / 2, s - 1, s) pivot_in_array(n, p, a);
    mix(a, s * 4), show("pivot_in_array", n);
    EACH(when, -1, 0, n / 2, n) {
      struct buffer b = {a};
      base_replaced(n, when, &b, x);
      mix_int(b.data == x);
    }
    struct buffer p = {a}, q = {x};
    buffers_swapped(n, &p, &q);
    CONSUME(a, s + 1), CONSUME(x, e + 1), show("base_pointers", n);
  }
}
