/* Stereo matching: for each pixel, the disparity with the least sum of absolute differences.
   Style: 8-bit images with a pitch, a run-time window, an arg-min over the outer reduction. */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: fused, register-tiled, vectorized
#include "../support/bench.h"
#include <limits.h>
#include <stddef.h>

KERNEL void kernel(int height, int width, ptrdiff_t pitch, int window, int disparities,
                   const uint8_t *left, const uint8_t *right, uint8_t *depth) {
  for (int y = 0; y + window <= height; y++)
    for (int x = disparities; x + window <= width; x++) {
      int least = INT_MAX, choice = 0;
      for (int d = 0; d < disparities; d++) {
        int sad = 0;
        for (int v = 0; v < window; v++)
          for (int u = 0; u < window; u++)
            sad += abs(left[(y + v) * pitch + x + u] - right[(y + v) * pitch + x + u - d]);
        if (sad < least)
          least = sad, choice = d;
      }
      depth[y * pitch + x] = choice;
    }
}

static void run(const int *size) {
  int height = size[0], width = size[1], pitch = (width + 15) & ~15, bytes = height * pitch;
  uint8_t *left = random_bytes(bytes), *right = random_bytes(bytes), *depth = random_bytes(bytes);
  TIMED(kernel(height, width, pitch, size[2], size[3], left, right, depth));
  hash_bytes(depth, bytes);
  free(left), free(right), free(depth);
}

static const Shape full = {360, 640, 7, 32};
static const Shape small[] = {
    {0, 0, 3, 2}, {1, 2, 1, 1}, {5, 9, 3, 0}, {9, 21, 3, 4}, {37, 119, 5, 13}};
static const Sweep sweep = {{SWEPT, SWEPT, 3, 8}, 2048};
BENCHMARK(run, full, small, sweep)
