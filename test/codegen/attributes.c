// A fast version stays in its caller's section, and inherits nothing about the caller's entry.
// DEFINE: %{compile} = %clang -O3 -mllvm -lory-force -fverify-intermediate-code %s -o -

// RUN: %{compile} -DATTRIBUTE='section("ram_code")' -S -emit-llvm \
// RUN:   | FileCheck %s --check-prefix=SECTION --implicit-check-not=mmap
// SECTION: define internal {{.*}} @kernel.lory({{.*}} section "ram_code"

// An interrupt handler gains no call.
// DEFINE: %{in-place} = -S -Rpass=lory 2>&1 | FileCheck %s --check-prefix=IN-PLACE \
// DEFINE:   --implicit-check-not=kernel.lory --implicit-check-not=mmap
// RUN: %{compile} -DATTRIBUTE=interrupt --target=riscv64-linux-gnu %{in-place}
// RUN: %{compile} -DATTRIBUTE='interrupt("IRQ")' --target=armv7a-none-eabi -mfloat-abi=soft %{in-place}
// RUN: %{compile} -DATTRIBUTE=no_caller_saved_registers --target=x86_64-linux-gnu -mgeneral-regs-only %{in-place}
// IN-PLACE: loop nest optimized

// RUN: %{compile} -DATTRIBUTE=cmse_nonsecure_entry --target=thumbv8m.main-none-eabi -mcmse -S \
// RUN:   | FileCheck %s --check-prefix=CMSE
// CMSE: bxns
// CMSE: kernel.lory:
// CMSE-NOT: bxns

// RUN: %{compile} -DATTRIBUTE='patchable_function_entry(2)' --target=x86_64-linux-gnu -S \
// RUN:   | FileCheck %s --check-prefix=PATCH
// PATCH: __patchable_function_entries
// PATCH: kernel.lory:
// PATCH-NOT: __patchable_function_entries

enum { SIZE = 200 };
int a[SIZE][SIZE], b[SIZE][SIZE], c[SIZE][SIZE];

__attribute__((ATTRIBUTE)) void kernel(void) {
  for (int i = 0; i < SIZE; i++)
    for (int j = 0; j < SIZE; j++)
      for (int k = 0; k < SIZE; k++)
        c[i][j] += a[i][k] * b[k][j];
}
