// `restrict` arguments are checked for overlap, in straight-line code and, if there are many, in a
// loop. Blocks of one matrix that share no column pass in both.
// RUN: clang -O0 %s -o %t.reference
// RUN: %clang -O3 -fplugin=%plugin -mllvm -lory-force -mllvm -lory-report %s -o %t
// RUN: %ran_fast %t.reference %t > %t.log
// RUN: FileCheck %s < %t.log
#include <stdio.h>

enum { SIZE = 9, ARRAY_COUNT = 100, STRIDE = SIZE * ARRAY_COUNT };

// CHECK-DAG: two_arrays: 1 x fast version
// CHECK-DAG: two_arrays: 1 x original code; the fast version needs arrays that do not overlap
__attribute__((noinline)) void two_arrays(long n, long stride, int *restrict out,
                                          const int *restrict in) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      out[i * stride + j] = 3 * in[i * stride + j] + 1;
}

#define TEN(f, t) f(t##0) f(t##1) f(t##2) f(t##3) f(t##4) f(t##5) f(t##6) f(t##7) f(t##8) f(t##9)
#define FOR_EACH(f)                                                                                \
  f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) TEN(f, 1) TEN(f, 2) TEN(f, 3) TEN(f, 4) TEN(f, 5)   \
      TEN(f, 6) TEN(f, 7) TEN(f, 8) TEN(f, 9)
#define PARAMETER(k) , const int *restrict in##k
#define TERM(k) ^in##k[i * stride + j]
#define ARGUMENT(k) , blocks[k]

// CHECK-DAG: hundred_arrays: 2 x fast version
// CHECK-DAG: hundred_arrays: 2 x original code; the fast version needs arrays that do not overlap
__attribute__((noinline)) void hundred_arrays(long n, long stride,
                                              int *restrict out FOR_EACH(PARAMETER)) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      out[i * stride + j] = 1 + (0 FOR_EACH(TERM));
}

static int matrix[SIZE * STRIDE], *blocks[ARRAY_COUNT];

int main(void) {
  volatile long size = SIZE;
  long n = size;
  for (int i = 0; i < SIZE * STRIDE; i++)
    matrix[i] = i * i % 1013;
  two_arrays(n, STRIDE, matrix, matrix + n);
  two_arrays(n, STRIDE, matrix, matrix);

  // Consecutive arrays, then column blocks; each without and with an aliased argument.
  for (int layout = 0; layout < 2; layout++) {
    long stride = layout ? STRIDE : n;
    for (int k = 0; k < ARRAY_COUNT; k++)
      blocks[k] = matrix + k * (layout ? n : n * n);
    hundred_arrays(n, stride, blocks[0] FOR_EACH(ARGUMENT));
    hundred_arrays(n, stride, blocks[layout ? 1 : ARRAY_COUNT - 1] FOR_EACH(ARGUMENT));
  }
  for (int i = 0; i < SIZE * STRIDE; i++)
    printf("%d\n", matrix[i]);
}
