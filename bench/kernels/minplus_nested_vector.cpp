// Min-plus (tropical) matrix product, folded into an existing table of path lengths.
// Style: std::vector<std::vector<double>> with size() as the loop bounds.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: packed, register-tiled
#include "../support/containers.h"
#include <algorithm>
#include <cstdint>
#include <vector>

KERNEL void kernel(const Grid &a, const Grid &b, Grid &c) {
  for (std::size_t i = 0; i < c.size(); ++i)
    for (std::size_t j = 0; j < c[i].size(); ++j)
      for (std::size_t k = 0; k < b.size(); ++k)
        c[i][j] = std::min(c[i][j], a[i][k] + b[k][j]);
}

static void run(const int *size) {
  int m = size[0], n = size[1], k = size[2];
  Grid a = random_grid(m, k, 1.0), b = random_grid(k, n, 1.0), c = random_grid(m, n, 2.0);
  TIMED(kernel(a, b, c));
  hash_grid(c);
}

static const Shape full = {640, 700, 620};
static const Shape small[] = {{0, 3, 2}, {1, 1, 1},    {3, 5, 0},
                              {7, 5, 9}, {19, 33, 21}, {79, 113, 95}};
static const Sweep sweep = {{SWEPT, SWEPT, SWEPT}, 2048};
BENCHMARK(run, full, small, sweep)
