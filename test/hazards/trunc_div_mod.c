/* Bounds, guards and subscripts divide negative values: / and % round towards zero,
   >> and & round down, and unsigned division sees a huge number. */
// FAST-VERSION: default
// FAST-VERSION: forced in in_bounds in_subscripts in_guards as_unsigned
#include "check.h"
enum { MID = 160, W = 2 * MID };

KERNEL void in_bounds(int lo, int hi, unsigned (*a)[W]) {
  for (int j = lo / 3; j < hi / 2; j++)
    for (int i = lo >> 2; i <= hi % 7; i++)
      a[MID + i][MID + j] = a[MID + i][MID + j] * 3 + 1;
}

KERNEL void in_subscripts(long lo, long hi, unsigned (*a)[W]) {
  for (long j = lo; j < hi; j++)
    for (long i = lo; i < hi; i++)
      a[MID + i / 4][MID + j % 5] = a[MID + i / 4][MID + j % 5] * 3 + (unsigned)(i - j);
}

KERNEL void negative_divisor(long lo, long hi, unsigned (*a)[W]) {
  for (long j = lo; j < hi; j++)
    for (long i = lo; i < hi; i++)
      a[MID + i / -3][MID + j] = a[MID + i / -3][MID + j] * 3 + (unsigned)i;
}

KERNEL void in_guards(int lo, int hi, unsigned (*a)[W]) {
  for (int j = lo; j < hi; j++)
    for (int i = lo; i < hi; i++) {
      if (i % 3 == -1)
        a[MID + i][MID + j] += 1;
      if ((j & 3) == 1)
        a[MID + i][MID + j] *= 3;
    }
}

KERNEL void as_unsigned(int lo, int hi, unsigned (*a)[W]) {
  for (int j = lo; j < hi; j++)
    for (int i = lo; i < hi; i++)
      a[(unsigned)i % 7][MID + j] = a[(unsigned)i % 7][MID + j] * 3 + i;
}

#define RUN(f)                                                                                     \
  do {                                                                                             \
    unsigned *a = new_uints(W * W);                                                                \
    EACH(hi, -8, -1, 0, 1, 34, 150) f(lo, hi, (void *)a);                                          \
    CONSUME(a, W * W), show(#f, lo);                                                               \
  } while (0)

int main(void) {
  EACH(lo, -151, -33, -4, -1, 0, 5) {
    RUN(in_bounds);
    RUN(in_subscripts);
    RUN(negative_divisor);
    RUN(in_guards);
    RUN(as_unsigned);
  }
}
