// std::span in a hardened standard library.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#define _GLIBCXX_ASSERTIONS
#include "product.h"
#include <span>

KERNEL void kernel(std::size_t m, std::size_t n, std::size_t k, std::span<const double> a,
                   std::span<const double> b, std::span<double> c) {
  for (std::size_t i = 0; i < m; i++)
    for (std::size_t j = 0; j < n; j++) {
      double sum = 0.0;
      for (std::size_t p = 0; p < k; p++)
        sum += a[i * k + p] * b[p * n + j];
      c[i * n + j] = sum;
    }
}

static void multiply(int m, int n, int k, double *a, double *b, double *c) {
  TIMED(kernel(m, n, k, {a, a + m * k}, {b, b + k * n}, {c, c + m * n}));
}
