// With full LTO and the plugin in the linker, a call into another file is inlined.
// DEFINE: %{compile} = clang -O3 -flto -fno-vectorize -fno-slp-vectorize -mllvm -unroll-runtime=false -c %s
// RUN: %{compile} -DCALLEE -o %t.callee.o && %{compile} -o %t.o
// RUN: clang -O3 -flto -fuse-ld=lld %t.o %t.callee.o -o %t.reference
// RUN: env LORY_OPTIONS=-lory-report clang -O3 -flto -fuse-ld=lld -Wl,--load-pass-plugin=%plugin \
// RUN:   %t.o %t.callee.o -o %t
// RUN: %ran_fast %t.reference %t
#include "../hazards/check.h"

void add_scaled_row(int n, double factor, const double *source, double *target);

#ifdef CALLEE
void add_scaled_row(int n, double factor, const double *source, double *target) {
  for (int j = 0; j < n; j++)
    target[j] += factor * source[j];
}
#else
KERNEL void multiply_matrices(int n, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      add_scaled_row(n, a[i * n + k], b + k * n, c + i * n);
}

int main(void) {
  EACH(n, 1, 7, 200) {
    double *a = new_doubles(square(n)), *b = new_doubles(square(n)), *c = new_doubles(square(n));
    multiply_matrices(n, a, b, c);
    free(a), free(b), CONSUME(c, square(n)), show("product", n);
  }
}
#endif
