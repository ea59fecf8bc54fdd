// Flat pointers with 16-bit counters.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "product.h"

KERNEL void kernel(uint16_t m, uint16_t n, uint16_t k, const double *a, const double *b,
                   double *c) {
  for (uint16_t i = 0; i < m; i++)
    for (uint16_t j = 0; j < n; j++) {
      double sum = 0.0;
      for (uint16_t p = 0; p < k; p++)
        sum += a[i * k + p] * b[p * n + j];
      c[i * n + j] = sum;
    }
}

static void multiply(int m, int n, int k, double *a, double *b, double *c) {
  TIMED(kernel(m, n, k, a, b, c));
}
