// A declined nest gets one remark, which names the obstacle.
// RUN: %clang -O3 -Rpass-missed=lory -fno-caret-diagnostics -c %s -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark:
#include <math.h>

#define NEST(name, body)                                                                           \
  void name(int n, int *restrict a, int *restrict index, double *restrict x) {                     \
    for (int t = 0; t < n; t++)                                                                    \
      for (int i = 0; i < n; i++)                                                                  \
        for (int j = 0; j < n; j++) {                                                              \
          body;                                                                                    \
        }                                                                                          \
  }
void opaque(int);

// CHECK: :[[@LINE+1]]:{{.*}} remark: {{.*}} calls `opaque`, which may have side effects
NEST(call, opaque(a[j]))
// CHECK: :[[@LINE+1]]:{{.*}} remark: {{.*}} `log`, which may set errno; compile with -fno-math-errno
NEST(library, x[i * n + j] = log(x[j]))
// CHECK: :[[@LINE+1]]:{{.*}} remark: {{.*}} volatile or atomic
NEST(ordered, ((volatile int *)a)[j] = i)
// CHECK: :[[@LINE+1]]:{{.*}} remark: {{.*}} inline assembly
NEST(assembly, __asm__ volatile(""))
// CHECK: :[[@LINE+1]]:{{.*}} remark: {{.*}} an address depends on data
NEST(indirect, a[index[j]] += i)
// CHECK: :[[@LINE+1]]:{{.*}} remark: {{.*}} a subscript is not linear
NEST(quadratic, a[i * j] += t)
// CHECK: :[[@LINE+1]]:{{.*}} remark: {{.*}} run from one row of an array into the next
NEST(crossing, a[i * n + j] += a[i * n + 2 * j + 1] + t)
// CHECK: :[[@LINE+1]]:{{.*}} remark: {{.*}} depend{{s|ing}} on data
NEST(search, if (a[i * n + j]++ == t) return)
// CHECK: :[[@LINE+1]]:{{.*}} remark: {{.*}} could never run: it would need no early exit
NEST(always, a[i * n + j] += t; if (j == i) opaque(i))
