// Cycles with two entries inside, around and between nests that could be optimized.
// FAST-VERSION: optional, because its functions have irreducible control flow
#include "../hazards/check.h"

KERNEL void inside(long n, long skip, unsigned *a) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      unsigned x = a[i * n + j], turns = 0;
      if (i + j > skip)
        goto second;
    first:
      x = x * 3 + 1;
    second:
      x ^= x >> 3;
      if (++turns < (x & 7))
        goto first;
      a[i * n + j] = x;
    }
}

KERNEL void around(long n, long rounds, unsigned *restrict a, unsigned *restrict b) {
  if (rounds & 1)
    goto multiply;
transpose:
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      a[j * n + i] += b[i * n + j];
multiply:
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        b[i * n + j] += a[i * n + k] * a[k * n + j];
  if (--rounds > 0)
    goto transpose;
}

KERNEL void resumed(long n, long i, long j, unsigned *a) {
  if (i < n && j < n)
    goto resume;
  for (j = 0; j < n; j++)
    for (i = 0; i < n; i++) {
      a[i * n + j] += 5;
    resume:
      a[i * n + j] *= 3;
    }
}

int main(void) {
  EACH(n, 0, 1, 7, 45) {
    size_t s = square(n);
    unsigned *a = new_uints(s), *b = new_uints(s);
    EACH(p, 0, 3, 50) inside(n, p, a), around(n, p % 4, a, b), resumed(n, p, p / 2, a);
    CONSUME(a, s), CONSUME(b, s), show("irreducible", n);
  }
}
