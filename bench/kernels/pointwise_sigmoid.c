/* A 1 x 1 convolution with a logistic activation, as in a gating layer.
   Style: one loop over height * width, and expf under default errno rules. */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "../support/bench.h"
#include <math.h>

KERNEL void kernel(int outputs, int inputs, int height, int width, const float *in,
                   const float *weights, float *out) {
  for (int o = 0; o < outputs; o++)
    for (int p = 0; p < height * width; p++) {
      float sum = 0;
      for (int c = 0; c < inputs; c++)
        sum += weights[o * inputs + c] * in[c * height * width + p];
      out[o * height * width + p] = 1 / (1 + expf(-sum));
    }
}

static void run(const int *size) {
  int outputs = size[0], inputs = size[1], pixels = size[2] * size[3];
  float *in = random_floats(inputs * pixels), *weights = random_floats(outputs * inputs),
        *out = random_floats(outputs * pixels);
  TIMED(kernel(outputs, inputs, size[2], size[3], in, weights, out));
  hash_bytes(out, sizeof *out * outputs * pixels);
  free(in), free(weights), free(out);
}

static const Shape full = {192, 256, 55, 55};
static const Shape small[] = {
    {0, 2, 1, 1}, {1, 1, 1, 1}, {3, 0, 2, 2}, {7, 5, 3, 4}, {37, 45, 9, 13}};
static const Sweep sweep = {{SWEPT, SWEPT, 7, 7}, 1024};
BENCHMARK(run, full, small, sweep)
