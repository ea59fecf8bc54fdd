/* Single-precision C = alpha * A * B^T + beta * C on sub-matrices.
   Style: BLAS-like flat pointers with leading dimensions, size_t indices. */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: fused, cache-tiled, packed, register-tiled, vectorized
#include "../support/bench.h"

KERNEL void kernel(size_t m, size_t n, size_t k, float alpha, const float *a, size_t lda,
                   const float *b, size_t ldb, float beta, float *c, size_t ldc) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float dot = 0.0f;
      for (size_t p = 0; p < k; p++)
        dot += a[i * lda + p] * b[j * ldb + p];
      c[i * ldc + j] = alpha * dot + beta * c[i * ldc + j];
    }
}

static void run(const int *size) {
  size_t m = size[0], n = size[1], k = size[2];
  size_t lda = k + 8, ldb = k + 3, ldc = n + 5;
  float *a = random_floats(m * lda), *b = random_floats(n * ldb), *c = random_floats(m * ldc);
  TIMED(kernel(m, n, k, 1.3f, a, lda, b, ldb, 0.7f, c, ldc));
  hash_bytes(c, sizeof *c * m * ldc);
  free(a), free(b), free(c);
}

static const Shape full = {640, 768, 640};
static const Shape small[] = {{0, 3, 2}, {1, 1, 1},    {3, 5, 0},
                              {5, 9, 7}, {35, 19, 43}, {97, 139, 83}};
static const Sweep sweep = {{SWEPT, SWEPT, SWEPT}, 2048};
BENCHMARK(run, full, small, sweep)
