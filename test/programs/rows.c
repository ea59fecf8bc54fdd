// Rows run in overlapping vectors: every length and alignment, in place and not.
// FAST-VERSION: forced in in_place wide_filter own_store
#include "../hazards/check.h"

// An overlapped element must not be updated twice.
KERNEL void in_place(int rows, int n, double *a, double *b, const double *weight) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < n; j++) {
      double old = a[i * n + j];
      a[i * n + j] = old * 1.5 + b[i * n + j] * weight[i];
      b[i * n + j] -= old;
    }
}

// Neighbors on both sides, up to further than a vector away.
KERNEL void wide_filter(int rows, int n, float *out, const float *in) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < n - 20; j++) {
      const float *at = in + i * n + j;
      out[i * n + j + 2] = at[0] - 3 * at[1] + at[2] * at[3] + at[11] - 0.5f * at[20];
    }
}

// The second statement may load what the first has stored.
KERNEL void own_store(int rows, int n, int other, unsigned *a, unsigned *b) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < n; j++) {
      a[i * n + j] += 7 * b[i * n + j];
      b[i * n + j] ^= a[other * n + j];
    }
}

HELPER void run(int n, int shift) {
  enum { ROWS = 5 };
  size_t count = ROWS * n + shift;
  double *a = new_doubles(count), *b = new_doubles(count), *weight = new_doubles(ROWS);
  unsigned *c = new_uints(count), *d = new_uints(count);
  float *in = malloc(count * sizeof *in), *out = calloc(count, sizeof *out);
  for (size_t i = 0; i < count; i++)
    in[i] = a[i];
  in_place(ROWS, n, a + shift, b, weight);
  wide_filter(ROWS, n, out + shift, in);
  own_store(ROWS, n, shift % ROWS, c + shift, d);
  CONSUME(a, count), CONSUME(b, count), CONSUME(c, count), CONSUME(d, count), CONSUME(out, count);
  free(in), free(weight);
}

int main(void) {
  for (int n = 1; n < 190; n++) {
    for (int shift = 0; shift < 16; shift++)
      run(n, shift);
    show("rows", n);
  }
}
