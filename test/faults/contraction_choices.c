// Under -ffp-contract=fast, the fast version fuses the products that the back end fuses in the source.
// FLAGS: -O3 -march=x86-64-v3 -ffp-contract=fast
// FAST-VERSION: default in add_products subtract_products subtract_from_sum add_doubled
// FAST-VERSION: default in reuse_product add_invariant_product add_packed_product
#include "../hazards/check.h"

#define FOR(i, to) for (long i = 0; i < to; i++)
#define DEFINE_PRODUCT(name, TERM)                                                                 \
  KERNEL void name(long n, double a[n][n], double b[n][n], double c[n][n], double *scales) {       \
    FOR (i, n)                                                                                     \
      FOR (j, n) {                                                                                 \
        double sum = 0, row_scale = a[i][0], column_scale = b[0][j];                               \
        FOR (k, n) {                                                                               \
          double x = a[i][k], y = b[k][j], scale = scales[k];                                      \
          sum = TERM;                                                                              \
        }                                                                                          \
        c[i][j] = sum;                                                                             \
      }                                                                                            \
  }
#define RUN(kernel) run_kernel(#kernel, (Kernel *)kernel)
typedef void Kernel(long, void *, void *, void *, double *);

DEFINE_PRODUCT(add_products, sum * 0.37 + x * y)
DEFINE_PRODUCT(subtract_products, sum + (x * scale - y * y))
DEFINE_PRODUCT(subtract_from_sum, -(x *y) - (sum - x * scale))
DEFINE_PRODUCT(add_doubled, sum + (2 * x + y * scale))
DEFINE_PRODUCT(reuse_product, (sum + x * y) * 0.5 - (x * y - scale))
DEFINE_PRODUCT(add_invariant_product, sum + (row_scale * column_scale + x) * y)
DEFINE_PRODUCT(add_packed_product, sum + (x * scale + y))

HELPER void run_kernel(const char *name, Kernel *kernel) {
  EACH(n, 67, 130) {
    double *a = new_doubles(square(n)), *b = new_doubles(square(n)), *c = new_doubles(square(n));
    kernel(n, a, b, c, b + n);
    free(a), free(b), CONSUME(c, square(n)), show(name, n);
  }
}

int main(void) {
  RUN(add_products);
  RUN(subtract_products);
  RUN(subtract_from_sum);
  RUN(add_doubled);
  RUN(reuse_product);
  RUN(add_invariant_product);
  RUN(add_packed_product);
}
