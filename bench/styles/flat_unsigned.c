// Flat pointers with unsigned indices, which may wrap.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "product.h"

KERNEL void kernel(unsigned m, unsigned n, unsigned k, const double *a, const double *b,
                   double *c) {
  for (unsigned i = 0; i < m; i++)
    for (unsigned j = 0; j < n; j++) {
      double sum = 0.0;
      for (unsigned p = 0; p < k; p++)
        sum += a[i * k + p] * b[p * n + j];
      c[i * n + j] = sum;
    }
}

static void multiply(int m, int n, int k, double *a, double *b, double *c) {
  TIMED(kernel(m, n, k, a, b, c));
}
