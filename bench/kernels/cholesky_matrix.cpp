// Row-by-row Cholesky factorization A = L * L^T of a symmetric positive definite matrix.
// Style: a std::vector-backed Matrix class with operator(), scalar accumulator.
// FAST-VERSION: forced in kernel
// TRANSFORMATIONS: register-tiled, vectorized, packed, cache-tiled
#include "../support/containers.h"
#include <cmath>
#include <cstdint>
#include <vector>

KERNEL void kernel(const Matrix &a, Matrix &l) {
  for (std::size_t i = 0; i < a.rows(); ++i)
    for (std::size_t j = 0; j <= i; ++j) {
      double sum = a(i, j);
      for (std::size_t k = 0; k < j; ++k)
        sum -= l(i, k) * l(j, k);
      l(i, j) = i == j ? std::sqrt(sum) : sum / l(j, j);
    }
}

static void run(const int *size) {
  int n = size[0];
  Matrix a = random_matrix(n, n), l(n, n);
  for (int i = 0; i < n; ++i)
    a(i, i) += n + 1;
  TIMED(kernel(a, l));
  hash_matrix(l);
}

static const Shape full = {1150};
static const Shape small[] = {{0}, {1}, {2}, {7}, {33}, {131}};
static const Sweep sweep = {{SWEPT}, 2048};
BENCHMARK(run, full, small, sweep)
