// Converts a batch of feature maps from channel-first to channel-last layout.
// Style: a function template on std::vector<T> with hand-linearized int indices.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: register-tiled, vectorized
#include "../support/containers.h"
#include <cstdint>
#include <vector>

template <class T>
KERNEL void kernel(const std::vector<T> &in, std::vector<T> &out, int batch, int channels, int h,
                   int w) {
  for (int n = 0; n < batch; ++n)
    for (int c = 0; c < channels; ++c)
      for (int y = 0; y < h; ++y)
        for (int x = 0; x < w; ++x)
          out[((n * h + y) * w + x) * channels + c] = in[((n * channels + c) * h + y) * w + x];
}

static void run(const int *size) {
  int calls = size[0], batch = size[1], channels = size[2], h = size[3], w = size[4];
  std::vector<float> in = random_vector<float>(batch * channels * h * w), out(in.size());
  TIMED_CALLS(calls, kernel(in, out, batch, channels, h, w));
  hash_vector(out);
}

static const Shape full = {6, 8, 128, 112, 112};
static const Shape small[] = {
    {1, 0, 2, 3, 3}, {1, 1, 1, 1, 1}, {1, 2, 3, 5, 7}, {2, 3, 17, 9, 11}, {1, 1, 75, 13, 101}};
static const Sweep sweep = {{1, 1, 64, SWEPT, SWEPT}, 512};
BENCHMARK(run, full, small, sweep)
