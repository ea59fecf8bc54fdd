// Annotations, options and pragmas choose what is optimized.
// DEFINE: %{outlined} = -O3 -S -emit-llvm %s -o - | grep '^define.*\.lory(' | FileCheck %s --implicit-check-not=.lory
// RUN: %clang %{outlined} --check-prefixes=PLAIN,FORCED
// RUN: %clang -fno-unroll-loops %{outlined} --check-prefixes=PLAIN,FORCED
// RUN: %clang -mllvm -polly=false %{outlined} --check-prefixes=FORCED
// RUN: %clang -mllvm -lory=false %{outlined} --check-prefixes=FORCED
// RUN: %clang -mllvm -polly-ignore-func=^pl,forced %{outlined} --check-prefixes=FORCED
// RUN: %clang -mllvm -polly-only-func=plain %{outlined} --check-prefixes=PLAIN,FORCED
// RUN: %clang -O3 -c -Rpass-missed=lory %s -o %t.o 2>&1 | FileCheck %s --check-prefix=WHY

#include "Inputs/nest.h"

// PLAIN: @plain.lory(
void plain(OPERANDS) { PRODUCT() }

__attribute__((annotate("lory=off"))) void off(OPERANDS) { PRODUCT() }

void caller_of_off(OPERANDS) { off(n, c, a, b); }

// There is nothing to gain here.
#define SCALE                                                                                      \
  for (int i = 0; i < n; i++)                                                                      \
    for (int j = 0; j < n; j++)                                                                    \
      c[i * n + j] *= 3;

void unforced(OPERANDS) { SCALE }

// FORCED: @forced.lory(
__attribute__((annotate("other"), annotate("lory=force"))) void forced(OPERANDS) { SCALE }

// WHY: control.c:[[#@LINE+1]]:{{.*}} a loop has a `vectorize` hint
void scalar(OPERANDS) { PRODUCT(_Pragma("clang loop vectorize(disable)")) }

// WHY: control.c:[[#@LINE+1]]:{{.*}} a loop has a `unroll` hint
void unrolled(OPERANDS) { PRODUCT(_Pragma("clang loop unroll_count(4)")) }

// WHY: control.c:[[#@LINE+1]]:{{.*}} a loop has a `distribute` hint
void whole(OPERANDS) { PRODUCT(_Pragma("clang loop distribute(disable)")) }

__attribute__((optnone, noinline)) void unoptimized(OPERANDS) { PRODUCT() }

__attribute__((minsize)) void small(OPERANDS) { PRODUCT() }

void strict(OPERANDS) {
#pragma STDC FENV_ACCESS ON
  PRODUCT()
}
