// The operands are fields in arrays of structs.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "product.h"

typedef struct {
  double value, weight;
} Element;

static Element *to_elements(const double *values, int count) {
  Element *elements = allocate(sizeof *elements * count);
  for (int i = 0; i < count; i++)
    elements[i] = (Element){values[i], 1.0};
  return elements;
}

KERNEL void kernel(int m, int n, int k, const Element *a, const Element *b, double *c) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0.0;
      for (int p = 0; p < k; p++)
        sum += a[i * k + p].value * b[p * n + j].value;
      c[i * n + j] = sum;
    }
}

static void multiply(int m, int n, int k, double *a, double *b, double *c) {
  Element *left = to_elements(a, m * k), *right = to_elements(b, k * n);
  TIMED(kernel(m, n, k, left, right, c));
  free(left), free(right);
}
