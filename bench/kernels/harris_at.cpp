// Harris corner response of 8-bit frames: gradients, then 3x3 sums of their products.
// Style: an Image<T> template whose operator() uses std::vector::at(), local intermediate images.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: fused
#include "../support/bench.h"
#include <cstdint>
#include <vector>

template <class T> class Image {
public:
  Image(int height, int width) : height_(height), width_(width), pixels_(height * width) {}
  T &operator()(int y, int x) { return pixels_.at(y * width_ + x); }
  const T &operator()(int y, int x) const { return pixels_.at(y * width_ + x); }
  int height() const { return height_; }
  int width() const { return width_; }
  const T *data() const { return pixels_.data(); }

private:
  int height_, width_;
  std::vector<T> pixels_;
};

KERNEL void kernel(const Image<std::uint8_t> &src, Image<float> &response) {
  const int h = src.height(), w = src.width();
  Image<float> gx(h, w), gy(h, w);
  for (int y = 1; y < h - 1; ++y)
    for (int x = 1; x < w - 1; ++x) {
      gx(y, x) = (src(y, x + 1) - src(y, x - 1)) * (1.0f / 510);
      gy(y, x) = (src(y + 1, x) - src(y - 1, x)) * (1.0f / 510);
    }
  for (int y = 2; y < h - 2; ++y)
    for (int x = 2; x < w - 2; ++x) {
      float xx = 0.0f, xy = 0.0f, yy = 0.0f;
      for (int dy = -1; dy <= 1; ++dy)
        for (int dx = -1; dx <= 1; ++dx) {
          const float u = gx(y + dy, x + dx), v = gy(y + dy, x + dx);
          xx += u * u;
          xy += u * v;
          yy += v * v;
        }
      response(y, x) = xx * yy - xy * xy - 0.04f * (xx + yy) * (xx + yy);
    }
}

static void run(const int *size) {
  int frames = size[0], h = size[1], w = size[2];
  Image<std::uint8_t> src(h, w);
  Image<float> response(h, w);
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      src(y, x) = rnd() >> 16;
  TIMED_CALLS(frames, kernel(src, response));
  hash_bytes(response.data(), sizeof(float) * h * w);
}

static const Shape full = {7, 2000, 3000};
static const Shape small[] = {{1, 0, 0}, {1, 1, 1},   {1, 5, 5},
                              {2, 7, 9}, {1, 19, 35}, {1, 91, 133}};
static const Sweep sweep = {{1, SWEPT, SWEPT}, 4096};
BENCHMARK(run, full, small, sweep)
