/* Adds a per-column bias and applies ReLU to a cache-resident matrix; unit stride, no reuse to gain.
   Style: flat pointers without restrict, int indices, called many times. */
// FAST-VERSION: forced in kernel
// TRANSFORMATIONS: none
#include "../support/bench.h"

KERNEL void kernel(int rows, int cols, const float *in, const float *bias, float *out) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < cols; j++) {
      float v = in[i * cols + j] + bias[j];
      out[i * cols + j] = v > 0.0f ? v : 0.0f;
    }
}

static void run(const int *size) {
  int calls = size[0], rows = size[1], cols = size[2];
  float *in = random_floats(rows * cols), *bias = random_floats(cols),
        *out = random_floats(rows * cols);
  TIMED_CALLS(calls, kernel(rows, cols, in, bias, out));
  hash_bytes(out, sizeof *out * rows * cols);
  free(in), free(bias), free(out);
}

static const Shape full = {80000, 96, 500};
static const Shape small[] = {{1, 0, 3}, {1, 3, 0},   {1, 1, 1},
                              {2, 5, 7}, {3, 17, 35}, {2, 75, 143}};
static const Sweep sweep = {{1, SWEPT, SWEPT}, 4096};
BENCHMARK(run, full, small, sweep)
