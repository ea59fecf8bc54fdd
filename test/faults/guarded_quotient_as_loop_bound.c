// A loop bound is a floating-point quotient, which the source computes only for a positive divisor.
// The run-time checks need the bound, and must not trap on the other divisors.
// FLAGS: -O3 -march=x86-64-v3
// FAST-VERSION: default in multiply_and_damp
#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

struct {
  double length, spacing;
} grid;

__attribute__((noinline)) void multiply_and_damp(long n, const double *a, const double *b,
                                                 double *c) {
  for (long i = 0; i < n; i++) {
    for (long k = 0; k < n; k++)
      for (long j = 0; j < n; j++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
    if (grid.spacing > 0) {
      long damped_count = (long)(grid.length / grid.spacing);
      for (long j = 0; j < damped_count; j++)
        c[i * n + j] *= 0.5;
    }
  }
}

int main(void) {
  volatile long size = 200;
  long n = size;
  double *a = malloc(n * n * sizeof *a), *c = calloc(n * n, sizeof *c);
  for (long i = 0; i < n * n; i++)
    a[i] = i % 7;
  volatile double spacings[] = {4, 0, -1e-100};
  feenableexcept(FE_DIVBYZERO | FE_INVALID);
  for (int index = 0; index < 3; index++) {
    grid.length = n, grid.spacing = spacings[index];
    multiply_and_damp(n, a, a, c);
    printf("%a %a\n", c[0], c[n * n - 1]);
  }
  return 0;
}
