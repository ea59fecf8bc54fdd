// The search ends though no change of axes gives the loop over i a unit step.
// RUN: %clang -O3 -mllvm -lory-force -mllvm -lory-tiny-tiles -Rpass=lory -c %s -o /dev/null 2>&1 | FileCheck %s
// CHECK: loop nest optimized
void every_other_row(int n, double (*a)[69]) {
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i += 2) {
      double factor = a[i][k] / a[k][k];
      a[i][k] = factor;
      for (int j = k + 1; j < n; j++)
        a[i][j] = a[i][j] - factor * a[k][j];
    }
}
