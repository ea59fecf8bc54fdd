/* C += op(A) * op(B) for square matrices, in textbook loops or, with -DOPENBLAS, by the library.
   REAL is the element type, TRANSPOSE_A and TRANSPOSE_B are 0 or 1, and OUTER, MIDDLE and INNER
   are i, j and k in some order. */
#include "../support/bench.h"

#ifdef OPENBLAS
#include <cblas.h>

__attribute__((constructor)) static void name_library_kernel(void) {
  printf("OpenBLAS's %s kernel\n", openblas_get_corename());
}

KERNEL void kernel(int n, const REAL *a, const REAL *b, REAL *c) {
  _Generic(*c, float: cblas_sgemm, double: cblas_dgemm)(
      CblasRowMajor, TRANSPOSE_A ? CblasTrans : CblasNoTrans,
      TRANSPOSE_B ? CblasTrans : CblasNoTrans, n, n, n, 1, a, n, b, n, 1, c, n);
}
#else
KERNEL void kernel(int n, const REAL *a, const REAL *b, REAL *c) {
  for (int OUTER = 0; OUTER < n; OUTER++)
    for (int MIDDLE = 0; MIDDLE < n; MIDDLE++)
      for (int INNER = 0; INNER < n; INNER++)
        c[i * n + j] +=
            a[TRANSPOSE_A ? k * n + i : i * n + k] * b[TRANSPOSE_B ? j * n + k : k * n + j];
}
#endif

DEFINE_RANDOM_ARRAY(random_reals, REAL, uniform())

static void run(const int *size) {
  size_t count = (size_t)size[0] * size[0];
  REAL *a = random_reals(count), *b = random_reals(count), *c = random_reals(count);
  TIMED(kernel(size[0], a, b, c));
  hash_bytes(c, sizeof *c * count);
  free(a), free(b), free(c);
}

static const Shape full = {1000};
static const Shape small[] = {{1}, {7}, {67}, {301}};
static const Sweep sweep = {{SWEPT}, 16384};
BENCHMARK(run, full, small, sweep)
