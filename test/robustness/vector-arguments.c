// A vector that is passed to the fast version travels in the same registers on both sides, also on a
// CPU that prefers narrower vectors.
// RUN: %compare %s -march=native -mtune=skylake-avx512
// RUN: %clang -O3 --target=x86_64-linux-gnu -march=skylake-avx512 -DKERNEL_ONLY -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s
// REQUIRES: x86_64

// CHECK: call {{.*}} @scale_and_multiply.lory({{.*}}<8 x double>
// CHECK-NOT: "min-legal-vector-width"="0"
typedef double Wide __attribute__((vector_size(64), aligned(8)));

__attribute__((noinline)) void scale_and_multiply(int n, Wide (*restrict y)[n],
                                                  Wide *restrict scale, double (*restrict c)[n],
                                                  double (*restrict a)[n]) {
  Wide squared = *scale * *scale;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      y[i][j] *= squared;
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * a[k][j];
    }
}

#ifndef KERNEL_ONLY
#include "../hazards/check.h"

int main(void) {
  EACH(n, 3, 203) {
    double *y = new_doubles(8 * square(n)), *scale = new_doubles(8);
    double *c = new_doubles(square(n)), *a = new_doubles(square(n));
    scale_and_multiply(n, (void *)y, (void *)scale, (void *)c, (void *)a);
    CONSUME(y, 8 * square(n)), CONSUME(c, square(n)), free(scale), free(a), show("scaled", n);
  }
}
#endif
