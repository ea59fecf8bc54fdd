// A nest may use values that another nest's fast version bypasses, whichever is versioned first.
// RUN: %compare %s -lory-force -fverify-intermediate-code -g | FileCheck %s
// CHECK-COUNT-3: loop nest optimized
#include "../hazards/check.h"

KERNEL unsigned chain(long n, const long *sizes, unsigned *a, unsigned *b, unsigned *c) {
  unsigned sum = 0;
  long width = 0;
  if (n < 1)
    return 0;
  for (long j = 0; j < n; j++) {
    width = sizes[0];
    for (long i = 0; i < n; i++)
      sum += a[i * n + j] *= 3;
  }
  __asm__ volatile("");
  for (long i = 0; i < n; i++)
    for (long j = 0; j < width - 1; j++)
      for (long k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j] + sum;
  __asm__ volatile("");
  for (long j = 0; j < width - 1; j++)
    for (long i = 0; i < n; i++)
      sum += b[i * n + j] ^= c[i * n + j];
  return sum;
}

int main(void) {
  EACH(n, 0, 1, 37) {
    long size = n;
    unsigned *a = new_uints(square(n)), *b = new_uints(square(n)), *c = new_uints(square(n));
    mix_int(chain(n, &size, a, b, c));
    CONSUME(a, square(n)), CONSUME(b, square(n)), CONSUME(c, square(n)), show("chain", n);
  }
}
