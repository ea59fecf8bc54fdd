// A multiply-add stays fused when constants are forwarded into it: in row 0, 0.97 * 0.3 is not
// rounded before the subtraction.
// FLAGS: -O3 -march=x86-64-v3
// FAST-VERSION: default in apply_preemphasis
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) void apply_preemphasis(int n, const double *in, double *out) {
  for (int j = 0; j < n; j++) {
    double previous = 0.3;
    for (int i = 0; i < n; i++) {
      double sample = in[i * n + j];
      out[i * n + j] = sample - 0.97 * previous;
      previous = sample;
    }
  }
}

int main(void) {
  volatile int size = 512;
  int n = size;
  double *in = malloc(n * n * sizeof *in), *out = malloc(n * n * sizeof *out);
  for (int i = 0; i < n * n; i++)
    in[i] = (i * 37 % 1009) / 1009.0;
  apply_preemphasis(n, in, out);
  uint64_t hash = 0, bits;
  for (int i = 0; i < n * n; i++)
    memcpy(&bits, &out[i], sizeof bits), hash = hash * 1000003 + bits;
  printf("%016llx\n", (unsigned long long)hash);
  return 0;
}
