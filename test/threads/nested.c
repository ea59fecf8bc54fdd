// A nest in the user's own parallel loop is optimized, and starts no team of its own.
// RUN: %compare %s -fopenmp -polly-parallel -Wl,--wrap=GOMP_parallel | FileCheck %s
#include "../hazards/check.h"

void __wrap_GOMP_parallel(void) { abort(); }

KERNEL void products(long count, long n, double c[][n][n], double a[][n][n], double b[n][n]) {
#pragma omp parallel for num_threads(3)
  for (long m = 0; m < count; m++)
    // CHECK: loop nest optimized: {{.*}}register-tiled{{.*}}vectorized
    for (long i = 0; i < n; i++)
      for (long j = 0; j < n; j++)
        for (long k = 0; k < n; k++)
          c[m][i][j] += a[m][i][k] * b[k][j];
}

int main(void) {
  EACH(n, 7, 150) {
    size_t cells = 5 * square(n);
    double *a = new_doubles(cells), *b = new_doubles(cells), *c = new_doubles(cells);
    products(5, n, (void *)c, (void *)a, (void *)b);
    CONSUME(c, cells), free(a), free(b), show("products", n);
  }
}
