// A long body is searched only if a loop reuses data.
// RUN: %clang -O3 -fplugin=%plugin -mllvm -lory-print-after=schedule -S -emit-llvm %s -o /dev/null 2>&1 \
// RUN:   | FileCheck %s

#define STEP(x) ((x) * (x) + 0.25f) / 3
#define STEP4(x) x = STEP(x), x = STEP(x), x = STEP(x), x = STEP(x)
#define STEP16(x) STEP4(x), STEP4(x), STEP4(x), STEP4(x)
#define LONG_BODY(x) STEP16(x), STEP16(x), STEP16(x), STEP16(x)

// CHECK-LABEL: // after schedule: without_reuse
// CHECK-NOT: candidate
void without_reuse(long n, const float *in, float *out) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      float x = in[i * n + j];
      LONG_BODY(x);
      out[i * n + j] = x;
    }
}

// CHECK-LABEL: // after schedule: with_reuse
// CHECK: candidate
void with_reuse(long n, const float *in, float *out) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      float x = in[i] - in[j];
      LONG_BODY(x);
      out[i] += x;
    }
}
