// A nonblocking function and its callees get fast versions that need no workspace.
// RUN: %clang -O3 -fsanitize=realtime -mllvm -lory-report %s -o %t && %t 2>&1 | FileCheck %s
// CHECK-DAG: callee: 1 x fast version
// CHECK-DAG: process: 1 x fast version
#include "Inputs/product.h"

enum { SIZE = 150 };
double left[SIZE * SIZE], right[SIZE * SIZE], result[SIZE * SIZE];

__attribute__((noinline)) static void callee(OPERANDS) { PRODUCT() }

__attribute__((noinline)) void process(OPERANDS) __attribute__((nonblocking)) {
  callee(n, a, b, c);
  PRODUCT()
}

int main(void) {
  volatile int size = SIZE;
  left[0] = right[0] = 3;
  process(size, left, right, result);
  return result[0] != 18;
}
