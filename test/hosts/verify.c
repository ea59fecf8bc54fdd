// -lory-verify runs both versions. It is silent where they agree, and stops where they do not.
// RUN: clang %s -o %t.reference
// RUN: %clang -O3 -g -mllvm -lory-verify -mllvm -lory-report %s -o %t
// RUN: %ran_fast %t.reference %t | FileCheck %s --check-prefix=RAN
// RAN-DAG: flat: 2 x fast version
// RAN-DAG: rows: 1 x fast version
//
// Any NaN matches any other.
// RUN: %clang -O3 -mllvm -lory-verify -mllvm -lory-force %hazards/float_special.c -lm -o %t && %t
//
// A fault is planted in the fast version of `rows`: it subtracts instead of adding.
// RUN: clang -O3 -g -Xclang -disable-llvm-passes -emit-llvm -c %s -o %t.bc
// RUN: %opt -passes='default<O3>' -lory-verify -S %t.bc \
// RUN:   | sed -E '/^define.*@rows\.lory/,$s/= fadd /= fsub /' \
// RUN:   | clang -x ir - -o %t
// RUN: not --crash %t 2>&1 | FileCheck %s
// CHECK: lory: {{.*}}verify.c:[[#]]: rows: the fast version differs from the original at 0x

#include <stdio.h>

#include "Inputs/nest.h"

enum { N = 150 };
double x[N][N], y[N][N], z[N][N];

__attribute__((noinline)) void flat(OPERANDS) { PRODUCT() }

__attribute__((noinline)) void rows(int n, double **c, double **a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * a[k][j];
}

int main(void) {
  double *from[N], *to[N];
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < N; j++)
      x[i][j] = 1.0 / (1 + (i * i + j) % 97);
    from[i] = y[i];
    to[i] = z[i * 7 % N];
  }
  flat(N, *y, *x, *x);
  flat(N, *y, *x, *x);
  rows(N, to, from);
  printf("%a %a\n", y[17][5], z[149][3]);
}
