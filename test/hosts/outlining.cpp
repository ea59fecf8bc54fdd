// A fast version moves to a function of its own, and attributes and debug information stay true.
// REQUIRES: x86_64
// RUN: clang++ -O3 -g -march=skylake-avx512 -Xclang -disable-llvm-passes -emit-llvm -c %s -o %t.bc
// RUN: %opt -passes='default<O3>' -verify-each -S %t.bc -o %t.ll
// RUN: FileCheck %s <%t.ll
// RUN: opt -passes='default<O3>' -S %t.bc | FileCheck %s --check-prefix=WITHOUT
// RUN: llc %t.ll -o - | grep -c 'vfmadd.*zmm'
// RUN: %clangxx -O3 -march=skylake-avx512 -mprefer-vector-width=256 -S %s -o - | not grep zmm
//
// A second run finds nothing to do.
// RUN: %opt -passes='lory<force>' -pass-remarks=lory -disable-output %t.ll 2>&1 | count 0

#include "Inputs/nest.h"

extern "C" {

// WITHOUT: Function Attrs: {{.*}}nofree{{.*}}nosync{{.*}}memory(argmem
// WITHOUT-NEXT: define {{.*}} @product(
// CHECK:      Function Attrs: mustprogress noinline norecurse nounwind uwtable{{$}}
// CHECK-NEXT: define {{.*}} @product(
// CHECK:        call {{.*}} @product.lory({{.*}} !dbg
__attribute__((noinline)) void product(OPERANDS) { PRODUCT() }

// CHECK:      Function Attrs: mustprogress norecurse nounwind uwtable{{$}}
// CHECK-NEXT: define {{.*}} @caller(
void caller(OPERANDS) { product(n, c, a, b); }

__attribute__((always_inline, used)) inline void shared(OPERANDS) { PRODUCT() }
}

// CHECK:      Function Attrs: {{.*}}noinline
// CHECK-NEXT: define internal {{.*}} @product.lory({{.*}} !dbg
// CHECK:      define internal {{.*}} @shared.lory(
