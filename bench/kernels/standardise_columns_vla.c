/* Standardizes each column of a table to zero mean and unit variance, in place.
   Style: C99 variable-length array parameters, scalar accumulators, one column at a time. */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: interchanged, register-tiled
#include "../support/bench.h"
#include <math.h>

KERNEL void kernel(int rows, int cols, double x[rows][cols]) {
  for (int j = 0; j < cols; j++) {
    double mean = 0.0, variance = 0.0;
    for (int i = 0; i < rows; i++)
      mean += x[i][j];
    mean /= rows;
    for (int i = 0; i < rows; i++)
      variance += (x[i][j] - mean) * (x[i][j] - mean);
    double scale = 1.0 / sqrt(variance / rows + 1e-9);
    for (int i = 0; i < rows; i++)
      x[i][j] = (x[i][j] - mean) * scale;
  }
}

static void run(const int *size) {
  int rows = size[0], cols = size[1];
  void *x = random_doubles(rows * cols);
  TIMED(kernel(rows, cols, x));
  hash_bytes(x, sizeof(double) * rows * cols);
  free(x);
}

static const Shape full = {9000, 2000};
static const Shape small[] = {{1, 1}, {1, 5}, {3, 1}, {7, 9}, {37, 19}, {139, 85}};
static const Sweep sweep = {{SWEPT, SWEPT}, 4096};
BENCHMARK(run, full, small, sweep)
