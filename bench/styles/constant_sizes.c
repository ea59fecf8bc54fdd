// A function that is inlined into its caller with constant sizes.
// FAST-VERSION: default
// TRANSFORMATIONS: packed, register-tiled, vectorized, cache-tiled
#include "product.h"

static inline __attribute__((always_inline)) void product(int m, int n, int k, const double *a,
                                                          const double *b, double *c) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0.0;
      for (int p = 0; p < k; p++)
        sum += a[i * k + p] * b[p * n + j];
      c[i * n + j] = sum;
    }
}

KERNEL void kernel(const double *a, const double *b, double *c) { product(640, 700, 600, a, b, c); }

static void multiply(int m, int n, int k, double *a, double *b, double *c) {
  if (m == 640 && n == 700 && k == 600)
    TIMED(kernel(a, b, c));
  else
    TIMED(product(m, n, k, a, b, c));
}
