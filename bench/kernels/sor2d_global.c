/* Successive over-relaxation for the 2D Poisson equation, updating the grid in place.
   Style: fixed-size global arrays of which a run-time part is used. */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: interchanged, time-tiled
#include "../support/bench.h"

#define MAX_N 2000
double u[MAX_N][MAX_N], rhs[MAX_N][MAX_N];

KERNEL void kernel(int sweeps, int n, double omega) {
  for (int t = 0; t < sweeps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        double mean = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] - rhs[i][j]);
        u[i][j] += omega * (mean - u[i][j]);
      }
}

static void run(const int *size) {
  int sweeps = size[0], n = size[1];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      u[i][j] = uniform();
      rhs[i][j] = uniform();
    }
  TIMED(kernel(sweeps, n, 1.7));
  for (int i = 0; i < n; i++)
    hash_bytes(u[i], sizeof(double) * n);
}

static const Shape full = {20, 1800};
static const Shape small[] = {{2, 0}, {2, 1}, {0, 5}, {1, 3}, {3, 9}, {5, 35}, {33, 131}};
static const Sweep sweep = {{10, SWEPT}, MAX_N};
BENCHMARK(run, full, small, sweep)
