// A division that is guarded by r2 > 0 raises no floating-point exception where the guard is
// false.
// FLAGS: -O3 -march=x86-64-v3 -lm
// FAST-VERSION: default in compute_forces
#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void compute_forces(int n, const double *x, const double *y,
                                              const double *mass, double *force) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double dx = x[j] - x[i], dy = y[j] - y[i], r2 = dx * dx + dy * dy;
      if (r2 > 0)
        force[i] += mass[j] * dx / r2;
    }
}

int main(void) {
  volatile int size = 1024;
  int n = size;
  double *x = malloc(n * sizeof *x), *y = malloc(n * sizeof *y), *mass = malloc(n * sizeof *mass);
  double *force = calloc(n, sizeof *force), checksum = 0;
  for (int i = 0; i < n; i++)
    x[i] = i % 37, y[i] = i % 41, mass[i] = 1 + i % 3;
  feenableexcept(FE_INVALID | FE_DIVBYZERO);
  compute_forces(n, x, y, mass, force);
  for (int i = 0; i < n; i++)
    checksum += force[i] * (i % 5);
  printf("%a\n", checksum);
  return 0;
}
