// Sanitisers find nothing in the code that Lory generates, and still find the program's own faults.
// DEFINE: %{compare} = %compare %S/Inputs/nests.c -lory-force -lory-tiny-tiles
// RUN: %{compare} -fsanitize=address
// RUN: %{compare} -fsanitize=memory
// RUN: %{compare} -fsanitize=thread
// RUN: %{compare} -fsanitize=undefined -fno-sanitize-recover=all

// DEFINE: %{build} = %clang -O3 -mllvm -lory-force %s -o %t
// RUN: %{build} -fsanitize=address -DMISSING=1 && not %t 2>&1 | FileCheck %s --check-prefix=ADDRESS
// ADDRESS: heap-buffer-overflow
// RUN: %{build} -fsanitize=memory -DMISSING=0 && not %t 2>&1 | FileCheck %s --check-prefix=MEMORY
// MEMORY: use-of-uninitialized-value
#define NO_MAIN
#include "Inputs/nests.c"
#include <stdlib.h>

int main(void) {
  enum { N = 37 };
  volatile int n = N;
  double *a = calloc(N * N, sizeof *a), *c = calloc(N * N, sizeof *c);
  double *b = malloc((N * N - MISSING) * sizeof *b);
  for (int i = 0; i < n * n - 1; i++)
    b[i] = i;
  product(n, a, b, c);
  if (c[N * N - 1] != 0.0)
    abort();
  free(a), free(b), free(c);
}
