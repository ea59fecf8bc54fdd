// Leading dimensions with size_t indices, accumulating in memory.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "product.h"

KERNEL void kernel(size_t m, size_t n, size_t k, const double *a, size_t lda, const double *b,
                   size_t ldb, double *c, size_t ldc) {
  for (size_t i = 0; i < m; i++) {
    memset(c + i * ldc, 0, sizeof *c * n);
    for (size_t p = 0; p < k; p++)
      for (size_t j = 0; j < n; j++)
        c[i * ldc + j] += a[i * lda + p] * b[p * ldb + j];
  }
}

static void multiply(int m, int n, int k, double *a, double *b, double *c) {
  TIMED(kernel(m, n, k, a, k, b, n, c, n));
}
