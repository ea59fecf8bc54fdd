/* Quantized product of uint8 activations (with a zero point) and int8 weights into int32.
   Style: structs holding data/rows/cols/stride, shapes checked with assert(). */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "../support/bench.h"
#include <assert.h>

typedef struct {
  uint8_t *data;
  int rows, cols, stride;
} MatU8;
typedef struct {
  int8_t *data;
  int rows, cols, stride;
} MatI8;
typedef struct {
  int32_t *data;
  int rows, cols, stride;
} MatI32;

KERNEL void kernel(const MatU8 *a, int zero_point, const MatI8 *b, MatI32 *c) {
  assert(a->cols == b->rows && c->rows == a->rows && c->cols == b->cols);
  for (int i = 0; i < c->rows; i++)
    for (int j = 0; j < c->cols; j++) {
      int32_t acc = 0;
      for (int k = 0; k < a->cols; k++)
        acc += (a->data[i * a->stride + k] - zero_point) * b->data[k * b->stride + j];
      c->data[i * c->stride + j] = acc;
    }
}

static void run(const int *size) {
  int m = size[0], n = size[1], k = size[2];
  MatU8 a = {random_bytes(m * (k + 3)), m, k, k + 3};
  MatI8 b = {random_bytes(k * (n + 8)), k, n, n + 8};
  MatI32 c = {random_bytes(sizeof(int32_t) * m * (n + 1)), m, n, n + 1};
  TIMED(kernel(&a, 121, &b, &c));
  hash_bytes(c.data, sizeof *c.data * m * c.stride);
  free(a.data), free(b.data), free(c.data);
}

static const Shape full = {600, 900, 800};
static const Shape small[] = {{0, 3, 2}, {1, 1, 1},    {3, 5, 0},
                              {7, 9, 5}, {31, 45, 19}, {89, 127, 149}};
static const Sweep sweep = {{SWEPT, SWEPT, SWEPT}, 2048};
BENCHMARK(run, full, small, sweep)
