// Intrinsics that depend on the frame or the thread have the caller's values in a fast version.
// DEFINE: %{run} = %clang -O3 -fms-extensions -mllvm -lory-force -mllvm -lory-report %s -o %t
// DEFINE: %{check} = %t 2>&1 | FileCheck %s
// RUN: %{run} -DVALUE='__builtin_return_address(0)' && %{check}
// RUN: %{run} -DVALUE='__builtin_frame_address(0)' && %{check}
// RUN: %{run} -DVALUE='_AddressOfReturnAddress()' && %{check}
// RUN: %{run} -DVALUE='__builtin_thread_pointer()' -mllvm -polly-parallel -fopenmp && %{check}
// REQUIRES: x86_64
// CHECK: record: 1 x fast version
void *_AddressOfReturnAddress(void);

enum { SIZE = 512 };
double input[SIZE * SIZE];
long output[SIZE * SIZE];

__attribute__((noinline)) long record(int n, const double *in, long *out) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      if (in[i * n + j] >= 0)
        out[i * n + j] = (long)VALUE;
  return (long)VALUE;
}

int main(void) {
  volatile int size = SIZE;
  long expected = record(size, input, output);
  for (int i = 0; i < SIZE * SIZE; i++)
    if (output[i] != expected)
      return 1;
}
