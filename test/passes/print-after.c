// -lory-print-after shows the IR, the candidates with their costs, or the loop AST.
// DEFINE: %{compile} = %clang -O2 -S -emit-llvm -o /dev/null %s
// RUN: env LORY_OPTIONS=print-after=all %{compile} 2>&1 | FileCheck %s
// RUN: env LORY_OPTIONS=print-after=lower %{compile} 2>&1 | FileCheck %s --check-prefix=ONE --implicit-check-not="// after"
// RUN: env LORY_OPTIONS=print-after=tiling not %{compile} 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// CHECK: // after frontend: product
// CHECK-NEXT: for i0
// CHECK: // after schedule: product
// CHECK-NEXT: candidate []: {{.*}} cycles
// CHECK: trip counts of {{.*}}: [{{.*}} (assumed 1000), {{.*}} (assumed 1000), 300]
// CHECK: untiled: {{.*}} cycles
// CHECK: * register-tiling: {{.*}} cycles
// CHECK: register tile
// CHECK: // after allocate-buffers: product
// CHECK: buffer pack{{.*}} bytes
// CHECK: // after lower: product
// CHECK: for (
// CHECK: // after emit: product
// ONE: // after lower: product
// UNKNOWN: bad value 'tiling' for -lory-print-after: expected one of frontend, {{.*}}, emit, all

void product(long n, double c[n][n], double a[n][300], double b[300][n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < 300; k++)
        c[i][j] += a[i][k] * b[k][j];
}
