// std::vector::at(), which throws.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "product.h"
#include <vector>

using Values = std::vector<double>;

KERNEL void kernel(int m, int n, int k, const Values &a, const Values &b, Values &c) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0.0;
      for (int p = 0; p < k; p++)
        sum += a.at(i * k + p) * b.at(p * n + j);
      c.at(i * n + j) = sum;
    }
}

static void multiply(int m, int n, int k, double *a, double *b, double *c) {
  Values left(a, a + m * k), right(b, b + k * n), result(m * n);
  TIMED(kernel(m, n, k, left, right, result));
  copy_matrix(m, n, result.data(), n, c, n);
}
