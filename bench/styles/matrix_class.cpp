// A matrix class over std::vector, with operator().
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "../support/containers.h"
#include "product.h"

KERNEL void kernel(const Matrix &a, const Matrix &b, Matrix &c) {
  for (std::size_t i = 0; i < a.rows(); i++)
    for (std::size_t j = 0; j < b.cols(); j++) {
      double sum = 0.0;
      for (std::size_t p = 0; p < a.cols(); p++)
        sum += a(i, p) * b(p, j);
      c(i, j) = sum;
    }
}

static void multiply(int m, int n, int k, double *a, double *b, double *c) {
  Matrix left(m, k), right(k, n), result(m, n);
  copy_matrix(m, k, a, k, &left(0, 0), k), copy_matrix(k, n, b, n, &right(0, 0), n);
  TIMED(kernel(left, right, result));
  copy_matrix(m, n, result.data(), n, c, n);
}
