/* Long loops without inner loops, which LLVM leaves scalar. */
// FAST-VERSION: default in sum_energies update_through_call
// FAST-VERSION: forced in sum_energies update_through_call add_logarithms
// FLAGS: -ffp-contract=off
#include "../hazards/check.h"
#include <math.h>

static inline double compute_energy(double x, double y) {
  double p = ((x * 0.3 + y) * x + 0.5) / ((y * 0.1 + x) * y + 3.5);
  double q = ((p * p + y) * p - 0.25) / (y * y + 0.3) + (p - 0.7) / (x * x + 0.97);
  return (q * q + p) * q - x * y;
}

KERNEL double sum_energies(int n, const double *a, const double *b) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += compute_energy(a[i], b[i]);
  return sum;
}

static __attribute__((noinline)) void update_cell(double *cell, double source) {
  *cell = compute_energy(*cell, source);
}

KERNEL void update_through_call(int n, double *a, const double *b) {
  for (int i = 0; i < n; i++)
    update_cell(&a[i], b[i]);
}

KERNEL void add_logarithms(int n, double *a, const double *b) {
  for (int i = 0; i < n; i++)
    a[i] = compute_energy(a[i], b[i]) + log(b[i] + 2);
}

int main(void) {
  EACH(n, -3, 0, 1, 7, 33, 301, 20001) {
    double *a = new_doubles(extent(n)), *b = new_doubles(extent(n));
    mix_double(sum_energies(n, a, b));
    update_through_call(n, a, b);
    add_logarithms(n, a, b);
    CONSUME(a, extent(n)), CONSUME(b, extent(n));
    show("single loops", n);
  }
}
