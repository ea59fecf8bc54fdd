// The padding lanes of a register tile raise no floating-point exception. Every divisor in the
// source is positive.
// FLAGS: -O3 -march=x86-64-v3 -lm
// FAST-VERSION: default in accumulate_shares
#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void accumulate_shares(int n, const double *a, const double *b,
                                                 double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] / (a[i * n + k] + b[k * n + j]);
}

int main(void) {
  volatile int size = 101;
  int n = size;
  double *a = malloc(n * n * sizeof *a), *b = malloc(n * n * sizeof *b),
         *c = calloc(n * n, sizeof *c);
  for (int i = 0; i < n * n; i++)
    a[i] = 1 + i % 7, b[i] = 1 + i % 11;
  feenableexcept(FE_INVALID | FE_DIVBYZERO);
  accumulate_shares(n, a, b, c);
  double checksum = 0;
  for (int i = 0; i < n * n; i++)
    checksum += c[i];
  printf("%a\n", checksum);
  return 0;
}
