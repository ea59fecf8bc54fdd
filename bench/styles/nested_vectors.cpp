// std::vector<std::vector<double>>, with size() as the bounds.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "../support/containers.h"
#include "product.h"

static Grid to_grid(const double *data, int rows, int cols) {
  Grid grid;
  for (int i = 0; i < rows; i++)
    grid.emplace_back(data + i * cols, data + (i + 1) * cols);
  return grid;
}

KERNEL void kernel(const Grid &a, const Grid &b, Grid &c) {
  for (std::size_t i = 0; i < a.size(); i++)
    for (std::size_t j = 0; j < b[0].size(); j++) {
      double sum = 0.0;
      for (std::size_t p = 0; p < b.size(); p++)
        sum += a[i][p] * b[p][j];
      c[i][j] = sum;
    }
}

static void multiply(int m, int n, int k, double *a, double *b, double *c) {
  Grid left = to_grid(a, m, k), right = to_grid(b, k, n), result = to_grid(c, m, n);
  TIMED(kernel(left, right, result));
  for (int i = 0; i < m; i++)
    copy_matrix(1, n, result[i].data(), n, c + i * n, n);
}
