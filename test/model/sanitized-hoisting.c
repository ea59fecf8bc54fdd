// A bound that is loaded only if the data say so is hoisted from a dereferenceable address, except
// under a sanitizer that would report the speculated load.
// DEFINE: %{remarks} = %clang -O3 -fplugin=%plugin -mllvm -lory-force -Rpass=lory -Rpass-missed=lory \
// DEFINE:   -S -emit-llvm %s -o /dev/null
// RUN: %{remarks} 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: %{remarks} -fsanitize=thread 2>&1 | FileCheck %s --check-prefix=SANITIZED
// RUN: %{remarks} -fsanitize=address 2>&1 | FileCheck %s --check-prefix=SANITIZED
int width;

void increment_rows(int n, const int *mask, int *out) {
  // PLAIN: :[[@LINE+2]]:3: remark: loop nest optimized
  // SANITIZED: :[[@LINE+1]]:3: remark: loop nest not optimized because a bound or a pointer is loaded
  for (int i = 0; i < n; i++)
    if (mask[i])
      for (int j = 0; j < width; j++)
        out[i * n + j] += j;
}
