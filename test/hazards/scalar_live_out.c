/* Scalars written in a nest are read after it. They must hold the value of the last
   iteration in source order, or their initial value when a loop runs zero times. */
// FAST-VERSION: default
// FAST-VERSION: forced in last_value last_match rotation
#include "check.h"

KERNEL unsigned last_value(long n, long m, unsigned seed, unsigned *a) {
  unsigned t = seed;
  for (long j = 0; j < m; j++)
    for (long i = j; i < n; i++) {
      t = a[i * m + j];
      a[i * m + j] = t * 3 + 1;
    }
  return t;
}

KERNEL void final_counters(int n, int m, unsigned *a, int *out) {
  int i = -7, j;
  for (j = 0; j < m; j += 3)
    for (i = j; i < n; i += 2)
      a[(long)i * m + j] += 5;
  out[0] = i, out[1] = j;
}

KERNEL unsigned last_match(long n, long m, const unsigned *restrict a, unsigned *restrict b) {
  unsigned where = 12345;
  for (long j = 0; j < m; j++)
    for (long i = 0; i < n; i++) {
      b[i * m + j] += a[i * m + j];
      if (a[i * m + j] % 11 == 0)
        where = i * 1000 + j;
    }
  return where;
}

/* Three values rotate at once; assigning them one after another loses one. */
KERNEL unsigned rotation(long n, long m, unsigned *a) {
  unsigned x = 1, y = 2, z = 3;
  for (long j = 0; j < m; j++)
    for (long i = 0; i < n; i++) {
      unsigned old = x;
      a[i * m + j] += x;
      x = y, y = z, z = old;
    }
  return x * 100 + y * 10 + z;
}

int main(void) {
  EACH(n, SIZES) {
    EACH(m, -1, 0, 1, 34, 290) {
      size_t s = extent(n) * extent(m);
      unsigned *a = new_uints(s), *b = new_uints(s);
      int counters[2];
      mix_int(last_value(n, m, 77, a));
      final_counters(n, m, a, counters);
      mix(counters, sizeof counters);
      mix_int(last_match(n, m, a, b));
      mix_int(rotation(n, m, a));
      CONSUME(a, s), CONSUME(b, s);
    }
    show("live_out", n);
  }
}
