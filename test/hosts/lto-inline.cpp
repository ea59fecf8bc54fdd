// LTO may inline a copy of a function that the linker discards. Its fast version must stay.
// DEFINE: %{lto} =
// DEFINE: %{build} = %clangxx -O3 -DFIRST -c %s -o %t.1.o && %clangxx -O3 %{lto} -DSECOND -c %s -o %t.2.o \
// DEFINE:   && clang++ -O3 %{lto} -fuse-ld=lld %t.1.o %t.2.o %s -o %t && %t
// REDEFINE: %{lto} = -flto=full
// RUN: %{build}
// REDEFINE: %{lto} = -flto=thin
// RUN: %{build}

#include "Inputs/nest.h"

__attribute__((always_inline)) inline void product(OPERANDS) { PRODUCT() }

enum { N = 100 };
inline double a[N * N], b[N * N], c[N * N];
void apply(void (*kernel)(OPERANDS), int n);
void run(int n);

#if defined FIRST
auto prevailing = product;
#elif defined SECOND
void run(int n) { apply(product, n); }
#else
void apply(void (*kernel)(OPERANDS), int n) { kernel(n, c, a, b); }

int main(int count, char **) {
  a[0] = b[0] = 3;
  run(N * count);
  return c[0] != 9;
}
#endif
