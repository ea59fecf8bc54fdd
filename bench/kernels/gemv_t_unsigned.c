/* Transposed matrix-vector update y += A^T * x, walking down the columns of a row-major matrix.
   Style: flat pointers without restrict, unsigned indices, scalar accumulator. */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: interchanged, register-tiled
#include "../support/bench.h"

KERNEL void kernel(unsigned rows, unsigned cols, const double *a, const double *x, double *y) {
  for (unsigned j = 0; j < cols; j++) {
    double sum = 0.0;
    for (unsigned i = 0; i < rows; i++)
      sum += a[i * cols + j] * x[i];
    y[j] += sum;
  }
}

static void run(const int *size) {
  unsigned calls = size[0], rows = size[1], cols = size[2];
  double *a = random_doubles(rows * cols), *x = random_doubles(rows), *y = random_doubles(cols);
  TIMED_CALLS(calls, kernel(rows, cols, a, x, y));
  hash_bytes(y, sizeof *y * cols);
  free(a), free(x), free(y);
}

static const Shape full = {10, 4000, 3500};
static const Shape small[] = {{1, 0, 3}, {1, 3, 0},   {1, 1, 1},
                              {2, 7, 5}, {1, 19, 37}, {3, 149, 103}};
static const Sweep sweep = {{1, SWEPT, SWEPT}, 4096};
BENCHMARK(run, full, small, sweep)
