// The fast version of a hot nest is hot, although it is called once.
// RUN: clang -O3 -fprofile-generate %s %S/Inputs/product.c -o %t && env LLVM_PROFILE_FILE=%t.profraw %t
// RUN: llvm-profdata merge %t.profraw -o %t.profdata
// RUN: %clang -O3 -fprofile-use=%t.profdata -S -emit-llvm %S/Inputs/product.c -o %t.ll
// RUN: FileCheck %s < %t.ll
// RUN: llc -function-sections %t.ll -o - | grep -F .text.hot.product.lory
// CHECK: define internal {{.*}} @product.lory({{.*}} !prof ![[COUNT:[0-9]+]]
// CHECK: ![[COUNT]] = !{!"function_entry_count", i64 {{[1-9]}}
#include "Inputs/product.h"

enum { SIZE = 150 };
double left[SIZE * SIZE], right[SIZE * SIZE], result[SIZE * SIZE];
void product(OPERANDS);

int main(void) { product(SIZE, left, right, result); }
