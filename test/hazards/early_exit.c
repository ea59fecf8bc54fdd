/* A nest is left by break, goto or return, on data or on an affine test.
   No store of a later iteration may happen, and every earlier one must. */
// FAST-VERSION: default
// FAST-VERSION: forced in stop_on_diagonal break_inner
#include "check.h"

KERNEL long stop_at_key(long n, unsigned key, unsigned *a) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      if (a[i * n + j] == key)
        return i * n + j;
      a[i * n + j] += 2;
    }
  return -1;
}

KERNEL void stop_on_diagonal(long n, long limit, unsigned *restrict a, unsigned *restrict b) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      a[i * n + j] *= 3;
      if (i + j == limit)
        goto out;
      b[i * n + j] += a[i * n + j];
    }
out:
  b[0] ^= 1;
}

KERNEL void break_inner(long n, long limit, unsigned *a) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      a[i * n + j] += 7;
      if (2 * i > j + limit)
        break;
      a[i * n + j] *= 5;
    }
}

KERNEL void break_on_data(long n, unsigned *a) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      if (a[i * n + j] % 64 == 0)
        break;
      a[i * n + j] += 64;
    }
}

int main(void) {
  EACH(n, SIZES) {
    size_t s = square(n);
    unsigned *a = new_uints(s), *b = new_uints(s);
    EACH(at, 0, s / 2, s - 1) mix_int(stop_at_key(n, a[at], a));
    mix_int(stop_at_key(n, 0, a));
    mix(a, s * 4), show("stop_at_key", n);
    EACH(limit, -1, 0, n / 2, n + 3, 2 * n - 2, 2 * n) stop_on_diagonal(n, limit, a, b);
    mix(a, s * 4), CONSUME(b, s), show("stop_on_diagonal", n);
    EACH(limit, -40, 0, n, 3 * n) break_inner(n, limit, a);
    break_on_data(n, a);
    CONSUME(a, s), show("breaks", n);
  }
}
