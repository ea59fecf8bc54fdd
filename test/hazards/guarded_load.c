/* Loads are safe only under their guard: the pointer is null when a loop runs zero times
   or a flag is clear, and an inaccessible page follows the last element. */
// FAST-VERSION: default
// FAST-VERSION: forced in zero_trip bound_behind_pointer optional_bias masked
#define _GNU_SOURCE
#include "check.h"
#include <sys/mman.h>
struct view {
  long columns;
  unsigned *data;
};

KERNEL void zero_trip(long n, long m, const unsigned *scale, unsigned *a) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < m; i++)
      a[i * n + j] += *scale;
}

KERNEL void bound_behind_pointer(long n, long from, const struct view *v, unsigned *a) {
  for (long i = 0; i < n; i++) {
    a[i] += 1;
    if (i >= from)
      for (long j = 0; j < v->columns; j++)
        a[i * n + j] += v->data[j];
  }
}

KERNEL void optional_bias(long n, const unsigned *bias, unsigned *a) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      a[i * n + j] = a[i * n + j] * 3 + (bias ? bias[0] : 1);
}

KERNEL void masked(long n, const unsigned *restrict mask, const unsigned *restrict x,
                   unsigned *restrict a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      if (mask[j])
        a[i * n + j] += x[j];
}

int main(void) {
  char *pages = mmap(0, 2 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + (1 << 16), 1 << 16, PROT_NONE))
    return 2;
  EACH(n, SIZES) {
    long e = extent(n), s = e * e, valid = e / 2;
    unsigned *a = new_uints(s), *x = new_uints(e), *mask = new_uints(e);
    struct view v = {n, x};
    EACH(m, -1, 0, n) zero_trip(n, m, m > 0 ? x : NULL, a);
    mix(a, s * 4), show("zero_trip", n);
    EACH(from, 0, n - 1, n, n + 9) bound_behind_pointer(n, from, from < n ? &v : NULL, a);
    mix(a, s * 4), show("bound_behind_pointer", n);
    EACH(present, 0, 1) optional_bias(n, present ? x : NULL, a);
    mix(a, s * 4), show("optional_bias", n);
    unsigned *edge = (unsigned *)(pages + (1 << 16)) - valid;
    memcpy(edge, x, valid * 4), memset(mask + valid, 0, (e - valid) * 4);
    masked(n, mask, edge, a);
    CONSUME(a, s), show("masked", n);
    free(x), free(mask);
  }
}
