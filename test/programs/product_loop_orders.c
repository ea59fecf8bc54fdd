// One matrix product in each of its six loop orders.
// FAST-VERSION: default
// FAST-VERSION: forced in product_ijk product_ikj product_jik product_jki product_kij product_kji
#include "../hazards/check.h"

#define PRODUCT(x, y, z)                                                                           \
  KERNEL void product_##x##y##z(long n, const double *a, const double *b, double *c) {             \
    for (long x = 0; x < n; x++)                                                                   \
      for (long y = 0; y < n; y++)                                                                 \
        for (long z = 0; z < n; z++)                                                               \
          c[i * n + j] += a[i * n + k] * b[k * n + j];                                             \
  }
PRODUCT(i, j, k)
PRODUCT(i, k, j)
PRODUCT(j, i, k)
PRODUCT(j, k, i)
PRODUCT(k, i, j)
PRODUCT(k, j, i)

int main(void) {
  EACH(n, 0, 1, 7, 33, 101) {
    double *a = new_doubles(square(n)), *b = new_doubles(square(n)), *c = new_doubles(square(n));
    product_ijk(n, a, b, c), product_ikj(n, a, b, c), product_jik(n, a, b, c);
    product_jki(n, a, b, c), product_kij(n, a, b, c), product_kji(n, a, b, c);
    CONSUME(c, square(n)), free(a), free(b), show("products", n);
  }
}
