/* Edge strength of color frames: luminance, Sobel gradients with a zero border, then a threshold.
   Style: interleaved 8-bit channels, a border test inside the loops, small constant loops. */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: fused, register-tiled
#include "../support/bench.h"

KERNEL void kernel(int height, int width, const uint8_t *rgb, int threshold, uint8_t *luma,
                   int16_t *strength, uint8_t *edges) {
  static const int sobel[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      const uint8_t *pixel = rgb + 3 * (y * width + x);
      luma[y * width + x] = (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2]) >> 8;
    }
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      int gx = 0, gy = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
          if (y + dy >= 0 && y + dy < height && x + dx >= 0 && x + dx < width) {
            gx += sobel[dy + 1][dx + 1] * luma[(y + dy) * width + x + dx];
            gy += sobel[dx + 1][dy + 1] * luma[(y + dy) * width + x + dx];
          }
      strength[y * width + x] = abs(gx) + abs(gy);
    }
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      edges[y * width + x] = strength[y * width + x] > threshold ? 255 : 0;
}

static void run(const int *size) {
  int frames = size[0], height = size[1], width = size[2], pixels = height * width;
  uint8_t *rgb = random_bytes(3 * pixels), *luma = random_bytes(pixels),
          *edges = random_bytes(pixels);
  int16_t *strength = random_bytes(2 * pixels);
  TIMED_CALLS(frames, kernel(height, width, rgb, 200, luma, strength, edges));
  hash_bytes(luma, pixels), hash_bytes(strength, 2 * pixels), hash_bytes(edges, pixels);
  free(rgb), free(luma), free(strength), free(edges);
}

static const Shape full = {8, 2160, 3840};
static const Shape small[] = {{1, 0, 0},  {1, 1, 1},   {1, 2, 5},
                              {2, 7, 11}, {1, 21, 37}, {1, 93, 149}};
static const Sweep sweep = {{1, SWEPT, SWEPT}, 4096};
BENCHMARK(run, full, small, sweep)
