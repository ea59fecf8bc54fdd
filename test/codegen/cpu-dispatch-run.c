// One portable binary gives the baseline's bits on every processor, and runs the fast version only
// where AVX2 is usable.
// REQUIRES: x86_64, qemu-x86_64
// RUN: clang -O0 %s -lm -o %t.reference && %t.reference >%t.expected
// RUN: %clang -O2 -fno-math-errno -mllvm -lory-force -mllvm -lory-report %s -lm -o %t
// DEFINE: %{run} = %t 2>%t.report | diff %t.expected - && FileCheck %s <%t.report

// RUN: qemu-x86_64 -cpu Haswell %{run} --check-prefix=FAST --implicit-check-not=original
// RUN: qemu-x86_64 -cpu Haswell,-fma %{run} --check-prefix=FAST --implicit-check-not=original
// FAST-DAG: multiply: 2 x fast version
// FAST-DAG: round_elements: 2 x fast version

// Without CPUID's leaf 7, without AVX, without AVX2, and without the operating system's support.
// DEFINE: %{original} = %{run} --check-prefix=ORIGINAL --implicit-check-not='x fast version'
// RUN: qemu-x86_64 -cpu Opteron_G1 %{original}
// RUN: qemu-x86_64 -cpu Nehalem %{original}
// RUN: qemu-x86_64 -cpu SandyBridge %{original}
// RUN: qemu-x86_64 -cpu Haswell,-xsave %{original}
// ORIGINAL-COUNT-2: 2 x original code; the fast version needs a processor with AVX2

// RUN: %clang -O2 -fno-math-errno -mllvm -lory-force -mllvm -lory-report -mllvm -polly-parallel \
// RUN:   -flto -fuse-ld=lld %s -lm -lgomp -o %t
// RUN: qemu-x86_64 -cpu Haswell %{run} --check-prefix=FAST
// RUN: qemu-x86_64 -cpu Nehalem %{original}

#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum { SIZE = 67 };
double a[SIZE][SIZE], b[SIZE][SIZE], product[SIZE][SIZE], rounded[SIZE][SIZE];

__attribute__((noinline)) void multiply(void) {
  for (int i = 0; i < SIZE; i++)
    for (int j = 0; j < SIZE; j++)
      for (int k = 0; k < SIZE; k++)
        product[i][j] += a[i][k] * b[k][j];
}

// SSE2 and AVX2 lower each of these operations differently.
__attribute__((noinline)) void round_elements(void) {
  for (int j = 0; j < SIZE; j++)
    for (int i = 0; i < SIZE; i++) {
      double x = a[i][j], y = b[i][j];
      rounded[i][j] += floor(x) * y + round(y) * x + fma(x, y, -x * y) * 0x1p50 + fmin(x, y) +
                       (float)(uint32_t)(fabs(x) * 4e8) * 0x1p-30 + rint(x) * trunc(y);
    }
}

static void print_hash(const void *data, size_t byte_count) {
  uint64_t hash = 0;
  for (size_t index = 0; index < byte_count; index++)
    hash = hash * 1000003 + ((const unsigned char *)data)[index];
  printf("%016llx\n", (unsigned long long)hash);
}

int main(void) {
  for (int index = 0; index < SIZE * SIZE; index++) {
    a[index / SIZE][index % SIZE] = (index * 7919 % 1009 - 504) / 56.0;
    b[index / SIZE][index % SIZE] = (index * 6007 % 1013 - 506) / 54.0;
  }
  multiply(), multiply(), round_elements(), round_elements();
  print_hash(product, sizeof product), print_hash(rounded, sizeof rounded);
}
