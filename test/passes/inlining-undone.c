// If no nest gains from inlining its calls, the function is restored.
// RUN: clang -O3 -g -S -emit-llvm %s -o %t.expected
// RUN: %clang -O3 -g -S -emit-llvm -Rpass-missed=lory %s -o %t.actual 2>&1 | FileCheck %s
// RUN: diff <(grep -v DICompileUnit %t.expected) <(grep -v DICompileUnit %t.actual)

// CHECK: loop nest not optimized
// CHECK-NOT: it calls

static __attribute__((noinline)) void follow_link(int *links, int *position) {
  *position = links[links[*position]]++;
}

int follow_links(int m, int n, int *links) {
  int position = 0;
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n + i; j++)
      follow_link(links, &position);
  return position;
}
