// Pointers that advance, in place of subscripts.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "product.h"

KERNEL void kernel(int m, int n, int k, const double *a, const double *b, double *c) {
  for (int i = 0; i < m; i++, a += k, c += n) {
    for (double *out = c; out != c + n;)
      *out++ = 0.0;
    const double *right = b;
    for (const double *left = a; left != a + k; left++)
      for (double *out = c; out != c + n;)
        *out++ += *left * *right++;
  }
}

static void multiply(int m, int n, int k, double *a, double *b, double *c) {
  TIMED(kernel(m, n, k, a, b, c));
}
