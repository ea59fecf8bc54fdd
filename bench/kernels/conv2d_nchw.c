/* Convolution layer with bias on channel-first data, no padding, run-time filter size.
   Style: flat pointers without restrict, int indices, scalar accumulator. */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "../support/bench.h"

KERNEL void kernel(int cin, int cout, int h, int w, int k, const float *in, const float *weight,
                   const float *bias, float *out) {
  int oh = h - k + 1, ow = w - k + 1;
  for (int o = 0; o < cout; o++)
    for (int y = 0; y < oh; y++)
      for (int x = 0; x < ow; x++) {
        float acc = bias[o];
        for (int c = 0; c < cin; c++)
          for (int ky = 0; ky < k; ky++)
            for (int kx = 0; kx < k; kx++)
              acc += in[(c * h + y + ky) * w + x + kx] * weight[((o * cin + c) * k + ky) * k + kx];
        out[(o * oh + y) * ow + x] = acc;
      }
}

static void run(const int *size) {
  int cin = size[0], cout = size[1], h = size[2], w = size[3], k = size[4];
  k = k < h ? k : h;
  int outputs = cout * (h - k + 1) * (w - k + 1);
  float *in = random_floats(cin * h * w), *weight = random_floats(cout * cin * k * k);
  float *bias = random_floats(cout), *out = random_floats(outputs);
  TIMED(kernel(cin, cout, h, w, k, in, weight, bias, out));
  hash_bytes(out, sizeof *out * outputs);
  free(in), free(weight), free(bias), free(out);
}

static const Shape full = {64, 96, 66, 66, 3};
static const Shape small[] = {{0, 2, 3, 3, 3}, {1, 1, 1, 1, 1},   {2, 0, 5, 5, 3},
                              {3, 5, 7, 9, 3}, {5, 7, 19, 13, 5}, {3, 5, 73, 101, 3}};
static const Sweep sweep = {{16, 24, SWEPT, SWEPT, 3}, 512};
BENCHMARK(run, full, small, sweep)
