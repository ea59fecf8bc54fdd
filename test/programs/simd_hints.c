/* A request for vectorization excludes a nest only if it lets LLVM reorder a sum. */
// FAST-VERSION: default in multiply_simd multiply_with_width
// REMARK: a loop has a `vectorize` hint
// FLAGS: -fopenmp-simd
#include "../hazards/check.h"

KERNEL void multiply_simd(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
#pragma omp simd
      for (int j = 0; j < n; j++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

KERNEL void multiply_with_width(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
#pragma clang loop vectorize_width(4) interleave_count(2)
      for (int j = 0; j < n; j++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

/* The terms are small integers, so every order gives the same sum. */
KERNEL void sum_rows(int n, const unsigned *a, double *sums) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int j = 0; j < n; j++)
      sum += a[i * n + j] & 255;
    sums[i] = sum;
  }
}

int main(void) {
  EACH(n, 0, 1, 7, 130) {
    double *a = new_doubles(square(n)), *b = new_doubles(square(n)), *c = new_doubles(square(n));
    unsigned *terms = new_uints(square(n));
    multiply_simd(n, a, b, c);
    multiply_with_width(n, a, c, b);
    sum_rows(n, terms, a);
    CONSUME(a, square(n)), CONSUME(b, square(n)), CONSUME(c, square(n)), free(terms);
    show("hints", n);
  }
}
