// __builtin_return_address(0) has the same value in the fast version, which the large call runs,
// as in the original code, which the small call runs.
// FLAGS: -O3 -march=x86-64-v3
// FAST-VERSION: default in add_and_record_writer
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// Records the call site that last wrote each element.
__attribute__((noinline)) void add_and_record_writer(int n, const double *in, double *out,
                                                     uintptr_t *writers) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      out[i * n + j] += in[i * n + j];
      if (in[i * n + j] >= 0)
        writers[i * n + j] = (uintptr_t)__builtin_return_address(0);
    }
}

int main(void) {
  static volatile int sizes[] = {1, 512}, size_count = 2;
  double *in = calloc(512 * 512, sizeof *in), *out = calloc(512 * 512, sizeof *out);
  uintptr_t *writers = calloc(512 * 512, sizeof *writers), expected = 0;
  int mismatch_count = 0;
#pragma clang loop unroll(disable)
  for (int call = 0; call < size_count; call++) {
    add_and_record_writer(sizes[call], in, out, writers);
    expected = expected ? expected : writers[0];
    mismatch_count += writers[0] != expected;
  }
  printf("%d mismatches\n", mismatch_count);
  return mismatch_count != 0;
}
