// RUN: %clang -O3 --target=x86_64-linux-gnu -march=x86-64-v3 -Rpass=lory -Rpass-missed=lory \
// RUN:   -fno-caret-diagnostics -S -emit-llvm %s -o /dev/null 2>&1 | FileCheck %s

// Each case that a flag selects is a nest of its own.
void multiply(int is_transposed, long n, const float *a, const float *b, float *c) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      c[i * n + j] *= 0.5f;
  if (is_transposed) {
    // CHECK-DAG: remarks.c:[[@LINE+1]]:{{.*}} loop nest optimized: {{.*}}packed
    for (long i = 0; i < n; i++)
      for (long k = 0; k < n; k++)
        for (long j = 0; j < n; j++)
          c[i * n + j] += a[k * n + i] * b[k * n + j];
  } else {
    // CHECK-DAG: remarks.c:[[@LINE+1]]:{{.*}} loop nest optimized: {{.*}}packed
    for (long i = 0; i < n; i++)
      for (long k = 0; k < n; k++)
        for (long j = 0; j < n; j++)
          c[i * n + j] += a[i * n + k] * b[k * n + j];
  }
}

// A masked gather is too slow for a register tile, but lanes along `v` share the divider.
void compare_rows(long n, const char *is_present, const double *ratings, double *similarity) {
  // CHECK-DAG: remarks.c:[[@LINE+1]]:{{.*}} outer-loop-vectorized
  for (long u = 0; u < n; u++)
    for (long v = 0; v < n; v++) {
      double sum = 0;
      for (long k = 0; k < n; k++)
        if (is_present[u * n + k] && is_present[v * n + k])
          sum += 1 / (1 + __builtin_fabs(ratings[u * n + k] - ratings[v * n + k]));
      similarity[u * n + v] = sum;
    }
}
