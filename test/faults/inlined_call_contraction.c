// FLAGS: -O3 -march=x86-64-v3 -ffp-contract=fast -g
/* A multiply and an add are fused inside a callee, but never across a call. */
// FAST-VERSION: default in multiply_rounded multiply_fused
#include "../hazards/check.h"

static __attribute__((noinline)) double multiply(double a, double b) { return a * b; }

static __attribute__((noinline)) void add_product(double *sum, double a, double b) {
  *sum += a * b;
}

KERNEL void multiply_rounded(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += multiply(a[i * n + k], b[k * n + j]);
}

KERNEL void multiply_fused(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        add_product(&c[i * n + j], a[i * n + k], b[k * n + j]);
}

int main(void) {
  EACH(n, 1, 2, 3, 7, 65, 130) {
    double *a = new_doubles(square(n)), *b = new_doubles(square(n)), *c = new_doubles(square(n));
    multiply_rounded(n, a, b, c);
    multiply_fused(n, a, b, c);
    CONSUME(a, square(n)), CONSUME(b, square(n)), CONSUME(c, square(n));
    show("contraction", n);
  }
}
