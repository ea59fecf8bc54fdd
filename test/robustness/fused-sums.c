// The fast version keeps a sum's multiply-adds fused, though LLVM's vectorizer splits them on AArch64.
// RUN: %clang -O3 --target=aarch64-linux-gnu -mllvm -lory-force -S -emit-llvm %s -o - | FileCheck %s
// CHECK: define {{.*}} @chained.lory(
// CHECK-NOT: llvm.vector.reduce.fadd
// CHECK: {{^[}]}}
void chained(long n, const float a[n][n], const float *x, float *total) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      *total += a[i][j] * x[j];
}
