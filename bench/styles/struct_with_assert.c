// Bounds and data in structs, behind an accessor that asserts.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "product.h"
#include <assert.h>

typedef struct {
  double *data;
  int rows, cols;
} Mat;

static inline double *at(const Mat *x, int row, int col) {
  assert(row >= 0 && row < x->rows && col >= 0 && col < x->cols);
  return &x->data[row * x->cols + col];
}

KERNEL void kernel(const Mat *a, const Mat *b, Mat *c) {
  for (int i = 0; i < c->rows; i++)
    for (int j = 0; j < c->cols; j++) {
      double sum = 0.0;
      for (int p = 0; p < a->cols; p++)
        sum += *at(a, i, p) * *at(b, p, j);
      *at(c, i, j) = sum;
    }
}

static void multiply(int m, int n, int k, double *a, double *b, double *c) {
  Mat left = {a, m, k}, right = {b, k, n}, result = {c, m, n};
  TIMED(kernel(&left, &right, &result));
}
