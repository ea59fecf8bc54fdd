// Accumulates the product of two tiny run-time-sized matrices, millions of times.
// Style: a std::vector-backed Matrix class with operator(); call overhead matters.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "../support/containers.h"
#include <cstdint>
#include <vector>

KERNEL void kernel(const Matrix &a, const Matrix &b, Matrix &c) {
  for (std::size_t i = 0; i < a.rows(); ++i)
    for (std::size_t j = 0; j < b.cols(); ++j)
      for (std::size_t k = 0; k < a.cols(); ++k)
        c(i, j) += a(i, k) * b(k, j);
}

static void run(const int *size) {
  int calls = size[0], n = size[1];
  Matrix a = random_matrix(n, n), b = random_matrix(n, n), c = random_matrix(n, n);
  TIMED_CALLS(calls, kernel(a, b, c));
  hash_matrix(c);
}

static const Shape full = {6000000, 4};
static const Shape small[] = {{2, 0}, {3, 1}, {5, 3}, {3, 7}, {2, 17}, {1, 73}};
static const Sweep sweep = {{1, SWEPT}, 2048};
BENCHMARK(run, full, small, sweep)
