// A fact that holds only where the program says so must not decide a run-time check.
// RUN: %compare %s -lory-force -lory-tiny-tiles | FileCheck %s
// CHECK-COUNT-3: loop nest optimized
#include "../hazards/check.h"

KERNEL void whole_rows_if(int strict, long n, long width, unsigned *restrict a) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      if (strict)
        __builtin_assume(width >= n);
      a[i * width + j] = a[i * width + j] * 3 + i;
    }
}

KERNEL void apart_in_late_columns(long n, long first, unsigned *a, const unsigned *b) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      if (j >= first && b < a + n * n)
        __builtin_unreachable();
      a[i * n + j] += b[i * n + j];
    }
}

KERNEL void aligned_if_entered(long n, long passes, unsigned *restrict a) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      for (long pass = 0; pass < passes; pass++)
        __builtin_assume(n % 16 == 0 && (uintptr_t)a % 64 == 0);
      a[i * n + j] = a[i * n + j] * 5 + j;
    }
}

int main(void) {
  EACH(n, 0, 3, 37) {
    size_t count = square(n) + n + 1;
    unsigned *a = new_uints(count);
    whole_rows_if(1, n, n, a), whole_rows_if(0, n, n / 2, a);
    apart_in_late_columns(n, n, a + 1, a), apart_in_late_columns(n, n, a, a + n);
    aligned_if_entered(n, n < 0, a + 1);
    CONSUME(a, count), show("assumed", n);
  }
}
