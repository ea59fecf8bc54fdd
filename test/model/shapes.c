// Arrays get their natural shapes and subscripts back, and domains stay plain.
// RUN: %clang -O3 -fno-discard-value-names -mllvm -lory-force -mllvm -lory-print-model \
// RUN:   -mllvm -polly-use-llvm-names -c %s -o /dev/null 2>&1 | FileCheck %s
#include <string.h>

// The copy that unswitching makes for k <= 0 is not modeled.
// CHECK-LABEL: model in product: 3 loops, depth 3
// CHECK: array MemRef_a with strides (k * 8), 8
// CHECK: assuming {{.*}} m > 0 and n > 0 and k > 0 }
// CHECK-NOT: checking
// CHECK: a[i0, i2] * b[i2, i1]
// CHECK-SAME: 0 <= i0 < m and 0 <= i1 < n and 0 <= i2 < k{{$}}
// CHECK-NOT: model in product
void product(int m, int n, int k, const double *a, const double *b, double *c) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      c[i * n + j] = 1;
      for (int p = 0; p < k; p++)
        c[i * n + j] += a[i * k + p] * b[p * n + j];
    }
}

// CHECK-LABEL: model in window
// CHECK: in[i0 + i2, i1 + i3]
void window(int h, int w, int k, const float *in, float *restrict out) {
  for (int y = 0; y <= h - k; y++)
    for (int x = 0; x <= w - k; x++)
      for (int dy = 0; dy < k; dy++)
        for (int dx = 0; dx < k; dx++)
          out[y * (w - k + 1) + x] += in[(y + dy) * w + x + dx];
}

// CHECK-LABEL: model in mirror
// CHECK: a[i0, n - i1 - 1] = a[i1, i1]
void mirror(long n, int *a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      a[i * n + n - 1 - j] = a[j * n + j];
}

// CHECK-LABEL: model in fixed_width
// CHECK: array MemRef_a with strides 400, 4
// CHECK: checking ((n * 4) <= 400)
void fixed_width(long n, int *a) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      a[i * 100 + j] += j;
}

// CHECK-LABEL: model in fields
// CHECK: p[i1, i0, 2] = p[i1, i0, 0]
void fields(long n, struct { float x, y, z; } * p) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      p[i * n + j].z = p[i * n + j].x;
}

// CHECK-LABEL: model in clear
// CHECK: a[i1, i2] = 0
void clear(long n, long m, int *restrict a, int *restrict sum) {
  for (long t = 0; t < n; t++) {
    memset(a, 0, n * m * sizeof *a);
    for (long i = 0; i < n; i++)
      a[i * m + t] += sum[i]++;
  }
}

// CHECK-LABEL: model in swap
// CHECK: v[i1] = {{.*}}u[i1 + 1]{{.*}} (i0) mod 2 = 0
// CHECK: u[i1] = {{.*}}v[i1 + 1]{{.*}} (1 + i0) mod 2 = 0
void swap(long n, int *u, int *v) {
  for (long t = 0; t < n; t++) {
    for (long i = 0; i < n; i++)
      v[i] = 3 * u[i + 1];
    int *old = u;
    u = v, v = old;
  }
}
