/* Loop-invariant divisions feed bounds, subscripts and values, but would trap (divisor 0,
   or the most negative value over -1) if evaluated ahead of their guards. */
// FAST-VERSION: default
// FAST-VERSION: forced in in_bound unsigned_subscript in_value
#include "check.h"

KERNEL void in_bound(int n, int total, int parts, unsigned (*a)[320]) {
  for (int i = 0; i < n; i++) {
    a[i][0] += 1;
    if (i < parts)
      for (int j = 0; j < total / parts; j++)
        a[i][j] = a[i][j] * 3 + 1;
  }
}

KERNEL void unsigned_subscript(long n, unsigned long total, unsigned long parts,
                               unsigned (*a)[320]) {
  for (long i = 0; i < n; i++) {
    a[i][0] += 1;
    if (i < (long)parts)
      for (long j = 0; j < n; j++)
        a[i][j + total % parts] *= 3;
  }
}

/* The quotient overflows for LONG_MIN / -1, and then the branch is never entered. */
KERNEL void overflowing(long n, long from, long num, long den, unsigned (*a)[320]) {
  for (long i = 0; i < n; i++) {
    a[i][0] += 1;
    if (i >= from)
      for (long j = 0; j < num / den; j++)
        a[i][j] = a[i][j] * 3 + 1;
  }
}

KERNEL void in_value(long n, unsigned d, unsigned (*a)[320]) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      if (a[i][j] & 6)
        a[i][j] += 1000000 / (a[i][j] & 6);
      if (i < d)
        a[i][j] += 999 / d;
    }
}

int main(void) {
  EACH(n, SIZES) {
    size_t s = extent(n) * 320;
    unsigned *a = new_uints(s);
    EACH(parts, 0, 1, 7) in_bound(n, 300, parts, (void *)a);
    mix(a, s * 4), show("in_bound", n);
    EACH(parts, 0, 1, 17) unsigned_subscript(n, 300, parts, (void *)a);
    mix(a, s * 4), show("unsigned_subscript", n);
    EACH(d, 0, 1, 40) in_value(n, d, (void *)a);
    mix(a, s * 4), show("in_value", n);
    EACH(den, -1, 0, 3) {
      overflowing(n, 0, -300, den ? den : -2, (void *)a);
      overflowing(n, n, LONG_MIN, den, (void *)a);
    }
    CONSUME(a, s), show("overflowing", n);
  }
}
