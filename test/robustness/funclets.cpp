// A call in one of Windows' exception handlers must name the handler, so such functions are left alone.
// RUN: %clangxx --target=x86_64-pc-windows-msvc -O3 -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --implicit-check-not=.lory
// CHECK: catchpad
void may_throw();

void product_in_handler(int n, double *c, const double *a, const double *b) {
  try {
    may_throw();
  } catch (...) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++)
          c[i * n + j] += a[i * n + k] * b[k * n + j];
  }
}
