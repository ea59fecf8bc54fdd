/* A rare-looking branch calls a function that reads and writes the array and then returns.
   The branch is really taken, so the call must see exactly the stores made before it. */
// FAST-VERSION: default
// FAST-VERSION: forced in on_parameter on_index with_result
#include "check.h"

HELPER __attribute__((cold)) void complain(unsigned *a, long count, long where) {
  mix_int(where), mix_int(a[0]), mix_int(a[count / 2]), mix_int(a[count - 1]);
  a[count - 1] += 13;
}

KERNEL void on_parameter(long n, int verbose, unsigned *a) {
  for (long j = 0; j < n; j++) {
    if (verbose)
      complain(a, n * n, j);
    for (long i = 0; i < n; i++)
      a[i * n + j] = a[i * n + j] * 3 + 1;
  }
}

KERNEL void on_index(long n, long limit, unsigned *a) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      if (i + j >= limit)
        complain(a, n * n, i);
      a[i * n + j] = a[i * n + j] * 3 + 1;
    }
}

KERNEL void on_data(long n, unsigned *a) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      if (__builtin_expect(a[i * n + j] % 97 == 0, 0))
        complain(a, n * n, i);
      a[i * n + j] = a[i * n + j] * 3 + 1;
    }
}

/* The error path also produces a value and stores of its own. */
KERNEL long with_result(long n, long bad, unsigned *a) {
  long status = 0;
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      unsigned factor = 5;
      if (i == bad) {
        complain(a, n * n, j);
        factor = 7, status = j + 1;
      }
      a[i * n + j] *= factor;
    }
  return status;
}

int main(void) {
  EACH(n, SIZES) {
    size_t s = square(n);
    unsigned *a = new_uints(s);
    EACH(verbose, 0, 1) on_parameter(n, verbose, a);
    mix(a, s * 4), show("on_parameter", n);
    EACH(limit, 2 * n, 2 * n - 2, 2 * n - 20) on_index(n, limit, a);
    mix(a, s * 4), show("on_index", n);
    on_data(n, a);
    mix(a, s * 4), show("on_data", n);
    EACH(bad, -1, 0, n - 1, n) mix_int(with_result(n, bad, a));
    CONSUME(a, s), show("with_result", n);
  }
}
