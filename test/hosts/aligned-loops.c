// The original loops are aligned, their unrolled remainders too, in changed functions only.
// RUN: %clang -O3 --target=x86_64-linux-gnu -S %s -o - | FileCheck %s

// CHECK-LABEL: product:
// CHECK-COUNT-2: .p2align 6
void product(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

// CHECK-LABEL: total:
// CHECK-NOT: .p2align 6
// CHECK: .Lfunc_end
double total(int n, const double *a) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += a[i];
  return sum;
}
