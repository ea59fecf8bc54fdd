/* Unsharp mask on 8-bit frames: horizontal blur, vertical blur, then a saturating sharpen stage.
   Style: structs holding data/rows/cols/stride, caller-provided intermediate images. */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: fused, register-tiled
#include "../support/bench.h"

typedef struct {
  uint8_t *data;
  int rows, cols, stride;
} Image;
#define PIXEL(im, y, x) ((im)->data[(y) * (im)->stride + (x)])

KERNEL void kernel(const Image *src, Image *tmp, Image *blur, Image *dst) {
  for (int y = 0; y < src->rows; y++)
    for (int x = 2; x < src->cols - 2; x++)
      PIXEL(tmp, y, x) = (PIXEL(src, y, x - 2) + 4 * PIXEL(src, y, x - 1) + 6 * PIXEL(src, y, x) +
                          4 * PIXEL(src, y, x + 1) + PIXEL(src, y, x + 2) + 8) >>
                         4;
  for (int y = 2; y < src->rows - 2; y++)
    for (int x = 2; x < src->cols - 2; x++)
      PIXEL(blur, y, x) = (PIXEL(tmp, y - 2, x) + 4 * PIXEL(tmp, y - 1, x) + 6 * PIXEL(tmp, y, x) +
                           4 * PIXEL(tmp, y + 1, x) + PIXEL(tmp, y + 2, x) + 8) >>
                          4;
  for (int y = 2; y < src->rows - 2; y++)
    for (int x = 2; x < src->cols - 2; x++) {
      int v = 2 * PIXEL(src, y, x) - PIXEL(blur, y, x);
      PIXEL(dst, y, x) = v < 0 ? 0 : v > 255 ? 255 : v;
    }
}

static Image random_image(int rows, int cols) {
  int stride = (cols + 31) / 32 * 32;
  return (Image){random_bytes(rows * stride), rows, cols, stride};
}

static void run(const int *size) {
  int frames = size[0], rows = size[1], cols = size[2];
  Image src = random_image(rows, cols), tmp = random_image(rows, cols);
  Image blur = random_image(rows, cols), dst = random_image(rows, cols);
  TIMED_CALLS(frames, kernel(&src, &tmp, &blur, &dst));
  hash_bytes(dst.data, (size_t)rows * dst.stride);
  free(src.data), free(tmp.data), free(blur.data), free(dst.data);
}

static const Shape full = {4, 3000, 4000};
static const Shape small[] = {{1, 0, 0},  {1, 1, 1},   {1, 5, 5},
                              {2, 7, 11}, {1, 21, 37}, {2, 93, 149}};
static const Sweep sweep = {{1, SWEPT, SWEPT}, 4096};
BENCHMARK(run, full, small, sweep)
