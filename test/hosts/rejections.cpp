// A rejection points at its cause, has a remark name of its own, and gives advice that applies.
// RUN: %clangxx -O2 -Rpass-missed=lory -fno-caret-diagnostics -foptimization-record-file=%t.yaml \
// RUN:   -foptimization-record-passes=lory -c %s -o /dev/null 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=RECORD <%t.yaml
// RECORD: Name: Call
// RECORD: Name: OrderedAccess
// RECORD: Name: InsufficientGain
// RECORD: Name: IrreducibleControlFlow

namespace library {
int transform(int);
}

void call(int n, int *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      // CHECK: :[[@LINE+1]]:22: remark: {{.*}} `library::transform(int)`, {{.*}}((const)){{.*}}; the nest starts at {{.*}}:[[@LINE-2]]
      a[i * n + j] = library::transform(j);
}

void ordered(int n, volatile int *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      // CHECK: :[[@LINE+1]]:12: remark: {{.*}} volatile or atomic
      a[j] = i;
}

void nonlinear(int n, int *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      // CHECK: :[[@LINE+1]]:{{.*}} remark: {{.*}} subscript is not linear
      a[i * j] = i;
}

void chain(int n, double *a, double *result) {
  // CHECK: :[[@LINE+1]]:3: remark: {{.*}} estimated cycles: {{[0-9.e]+}} for the best plan, {{[0-9.e]+}} for the original
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      *result = 1 / *result + a[i * n + j];
}

// CHECK: :[[@LINE+1]]:{{.*}} remark: {{.*}} irreducible control flow
void irreducible(int n, int *a, int count) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i * n + j] += j;
  if (count & 1)
    goto odd;
  while (library::transform(count)) {
    library::transform(--count);
  odd:
    if (library::transform(count * 3))
      break;
  }
}
