// Nests over scalable vectors, and ordinary nests on targets that have them, keep their results.
// REQUIRES: qemu-aarch64, x86_64
// DEFINE: %{sve} = --target=aarch64-linux-gnu -march=armv8.2-a+sve -static -fuse-ld=lld -fverify-intermediate-code
// DEFINE: %{source} = %s
// DEFINE: %{same-output} = clang -O0 %{sve} %{source} -o %t && qemu-aarch64 -cpu max,sve512=on %t > %t.plain && \
// DEFINE:   %clang -O3 -mllvm -lory-force %{sve} %{source} -o %t && qemu-aarch64 -cpu max,sve512=on %t | diff %t.plain -
// RUN: %{same-output}
// REDEFINE: %{source} = %S/Inputs/nests.c
// RUN: %{same-output}
// RUN: %clang -O3 -mllvm -lory-force --target=riscv64-linux-gnu -march=rv64gcv -fverify-intermediate-code -DNO_MAIN -c %{source} -o %t.o
#include "../hazards/check.h"
#include <arm_sve.h>

KERNEL void scalable_elements(long n, const double *a, const double *b, double *c) {
  svbool_t all = svptrue_b64();
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      svfloat64_t *out = (svfloat64_t *)(c + (i * n + j) * svcntd()), sum = *out;
      for (long k = 0; k < n; k++)
        sum = svmla_x(all, sum, *(const svfloat64_t *)(b + (k * n + j) * svcntd()), a[i * n + k]);
      *out = sum;
    }
}

KERNEL void scalable_step(long n, const double *a, double *c) {
  for (long j = 0; j < n; j += svcntd())
    for (long i = 0; i < n; i++)
      c[i * n + j] += a[j * n + i];
}

int main(void) {
  EACH(n, 0, 1, 19) {
    size_t s = square(n) * svcntd();
    double *a = new_doubles(s), *b = new_doubles(s), *c = new_doubles(s);
    scalable_elements(n, a, b, c), scalable_step(n, a, c);
    free(a), free(b), CONSUME(c, s), show("scalable", n);
  }
}
