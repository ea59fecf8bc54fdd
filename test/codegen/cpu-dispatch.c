// Portable x86-64 code gets an AVX2 version, unless its options or attributes decide otherwise.
// DEFINE: %{compile} = %clang -O2 --target=x86_64-linux-gnu -fverify-intermediate-code -S %s -o -
// DEFINE: %{baseline} = FileCheck %s --check-prefix=BASELINE --implicit-check-not=ymm \
// DEFINE:   --implicit-check-not=__lory_has_avx2

// RUN: %{compile} -ffp-contract=fast | FileCheck %s --implicit-check-not=vfmadd
// RUN: %{compile} -march=x86-64-v2 | FileCheck %s
// CHECK-LABEL: {{^}}kernel:
// CHECK-NOT: ymm
// CHECK: __lory_has_avx2
// CHECK-NOT: ymm
// CHECK-LABEL: {{^}}kernel.lory:
// CHECK: vmulpd {{.*}}ymm
// CHECK: vzeroupper
// CHECK-LABEL: {{^}}__lory_has_avx2:
// CHECK: xgetbv

// RUN: %{compile} -mllvm -lory-cpu-dispatch=false | %{baseline}
// RUN: %{compile} -march=goldmont | %{baseline}
// RUN: %{compile} -mno-avx | %{baseline}
// RUN: %{compile} -mno-avx2 | %{baseline}
// RUN: %{compile} -mprefer-vector-width=128 | %{baseline}
// RUN: %{compile} -mgeneral-regs-only -DELEMENT=int | %{baseline}
// RUN: %{compile} -mno-implicit-float -DELEMENT=int | %{baseline}
// RUN: %{compile} -mcmodel=kernel -fno-pic -mno-red-zone | %{baseline}
// RUN: %{compile} -ffreestanding | %{baseline}
// RUN: %{compile} -DATTRIBUTE='target("no-avx")' | %{baseline}
// RUN: %{compile} -DATTRIBUTE='target_clones("sse4.2", "default")' | %{baseline}
// RUN: %{compile} -DWIDE_CALL -mllvm -lory-force -Wno-psabi | %{baseline}
// RUN: clang -O1 --target=x86_64-linux-gnu -S -emit-llvm %s -o - \
// RUN:   | %opt -passes='function(lory)' | llc | %{baseline}
// BASELINE: kernel

#ifndef ELEMENT
#define ELEMENT double
#endif
#ifndef ATTRIBUTE
#define ATTRIBUTE
#endif

typedef double Wide __attribute__((vector_size(32)));
__attribute__((const)) Wide broadcast(double value);

enum { SIZE = 200 };
ELEMENT a[SIZE][SIZE], b[SIZE][SIZE], c[SIZE][SIZE];

__attribute__((ATTRIBUTE)) void kernel(void) {
  for (int i = 0; i < SIZE; i++)
    for (int j = 0; j < SIZE; j++) {
      for (int k = 0; k < SIZE; k++)
        c[i][j] += a[i][k] * b[k][j];
#ifdef WIDE_CALL
      c[i][j] = broadcast(c[i][j])[3];
#endif
    }
}
