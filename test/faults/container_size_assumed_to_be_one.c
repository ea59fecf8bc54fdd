// The size of a container multiplies an iterator in a bounds test, so the version for a unit stride
// must check that the size is 1. It is a quotient of a pointer difference, which no load holds.
// FLAGS: -O3 -march=x86-64-v3
// FAST-VERSION: default in accumulate
#include <stdio.h>
#include <stdlib.h>

struct vector {
  float *begin, *end;
};

__attribute__((noinline)) void accumulate(long n, long limit, const struct vector *taps,
                                          const float *a, const float *b, float *c) {
  long stride = taps->end - taps->begin;
  for (long i = 0; i < n; i++)
    for (long k = 0; k < n; k++)
      for (long j = 0; j < n; j++)
        if (k * stride + j < limit)
          c[i * n + j] += a[i * n + k] * b[k * n + j];
}

int main(void) {
  volatile long size = 200;
  long n = size;
  float *a = malloc(n * n * sizeof *a), *b = malloc(n * n * sizeof *b),
        *c = calloc(n * n, sizeof *c);
  for (long i = 0; i < n * n; i++)
    a[i] = i % 7, b[i] = i % 11;
  for (long tap_count = 1; tap_count <= 4; tap_count++) {
    struct vector taps = {a, a + tap_count};
    accumulate(n, 2 * n, &taps, a, b, c);
    long checksum = 0;
    for (long i = 0; i < n * n; i++)
      checksum += (long)c[i];
    printf("%ld\n", checksum);
  }
  return 0;
}
