// Causal attention with a squared-ReLU score: Q * K^T below the diagonal, then its product with V.
// Style: a strided view struct passed by value, heads interleaved in each row, a scratch matrix.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: fused, cache-tiled, packed, register-tiled, vectorized
#include "../support/containers.h"
#include <algorithm>

struct Heads {
  float *data;
  long token_stride, head_stride;
  float &operator()(long token, long head, long feature) const {
    return data[token * token_stride + head * head_stride + feature];
  }
};

KERNEL void kernel(long tokens, long heads, long features, Heads q, Heads k, Heads v, Heads out,
                   float *scores) {
  const float scale = 1.0f / features;
  for (long h = 0; h < heads; ++h) {
    for (long i = 0; i < tokens; ++i)
      for (long j = 0; j <= i; ++j) {
        float dot = 0.0f;
        for (long f = 0; f < features; ++f)
          dot += q(i, h, f) * k(j, h, f);
        dot = std::max(dot * scale, 0.0f);
        scores[i * tokens + j] = dot * dot;
      }
    for (long i = 0; i < tokens; ++i)
      for (long f = 0; f < features; ++f) {
        float mix = 0.0f;
        for (long j = 0; j <= i; ++j)
          mix += scores[i * tokens + j] * v(j, h, f);
        out(i, h, f) = mix;
      }
  }
}

static void run(const int *size) {
  long tokens = size[0], heads = size[1], features = size[2], count = tokens * heads * features;
  auto q = random_vector<float>(count), k = random_vector<float>(count),
       v = random_vector<float>(count);
  std::vector<float> out(count), scores(tokens * tokens);
  auto view = [&](std::vector<float> &x) { return Heads{x.data(), heads * features, features}; };
  TIMED(kernel(tokens, heads, features, view(q), view(k), view(v), view(out), scores.data()));
  hash_vector(out), hash_vector(scores);
}

static const Shape full = {768, 6, 64};
static const Shape small[] = {{0, 2, 3}, {1, 1, 1}, {7, 3, 5}, {35, 2, 17}, {101, 3, 40}};
static const Sweep sweep = {{SWEPT, 2, 32}, 4096};
BENCHMARK(run, full, small, sweep)
