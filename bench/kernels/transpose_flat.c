/* Out-of-place transpose of a rectangular single-precision matrix.
   Style: flat pointers without restrict, size_t indices. */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: register-tiled, vectorized
#include "../support/bench.h"

KERNEL void kernel(size_t rows, size_t cols, const float *in, float *out) {
  for (size_t i = 0; i < rows; i++)
    for (size_t j = 0; j < cols; j++)
      out[j * rows + i] = in[i * cols + j];
}

static void run(const int *size) {
  size_t calls = size[0], rows = size[1], cols = size[2];
  float *in = random_floats(rows * cols), *out = random_floats(rows * cols);
  TIMED_CALLS(calls, kernel(rows, cols, in, out));
  hash_bytes(out, sizeof *out * rows * cols);
  free(in), free(out);
}

static const Shape full = {2, 4096, 3000};
static const Shape small[] = {{1, 0, 3}, {1, 1, 1},   {1, 1, 7},
                              {2, 9, 5}, {1, 33, 17}, {1, 131, 75}};
static const Sweep sweep = {{1, SWEPT, SWEPT}, 4096};
BENCHMARK(run, full, small, sweep)
