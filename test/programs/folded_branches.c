// What LLVM leaves of counters and reloaded sizes on paths where it knows their values, and the
// arms of a branch on data.
// FORCED-REMARK-NOT: not optimized
// FAST-VERSION: forced in reloads_sizes peels_first_column guarded_flag three_arms
// FAST-VERSION: forced in covers_all_cases
#include "../hazards/check.h"

struct image {
  size_t width, height;
  uint8_t *pixels;
};

KERNEL void reloads_sizes(const struct image *in, struct image *out) {
  for (size_t y = 0; y < in->height; y++)
    for (size_t x = 0; x < in->width; x++)
      out->pixels[x * out->width + y] = in->pixels[y * in->width + x] & 3;
}
KERNEL void peels_first_column(int n, const double *a, double *l, double *d) {
  for (int j = 0; j < n; j++) {
    double pivot = a[j * n + j] + n;
    for (int k = 0; k < j; k++)
      pivot -= l[j * n + k] * l[j * n + k] * d[k];
    d[j] = pivot;
    for (int i = j + 1; i < n; i++) {
      double sum = a[i * n + j];
      for (int k = 0; k < j; k++)
        sum -= l[i * n + k] * l[j * n + k] * d[k];
      l[i * n + j] = sum / d[j];
    }
  }
}
// The flag's pointer is null if no element is large enough.
KERNEL void guarded_flag(int n, unsigned least, const int *flag, unsigned *restrict a) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      if (a[i * n + j] > least && *flag)
        a[i * n + j] /= i + 1;
}
KERNEL void three_arms(int n, const unsigned *a, unsigned *t) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      if ((a[i] ^ a[j]) & 32)
        t[i * n + j] = t[(i - 1) * n + j - 1] + 1;
      else if (a[j] & 64)
        t[i * n + j] = t[(i - 1) * n + j] + t[i * n + j - 1];
      else if (a[i] & 64)
        t[i * n + j] = t[i * n + j] / (a[j] | 1);
}
KERNEL void covers_all_cases(int n, unsigned *t) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      switch (t[j * n + i] & 3) {
      case 0:
        t[j * n + i] /= i + 1;
        break;
      case 1:
        t[i] += j;
        break;
      case 2:
        t[j] %= i + 1;
        break;
      case 3:
        t[i * n + j] ^= 5;
      }
}

HELPER void try_images(long width, long height, int covers_sizes) {
  size_t element_count = extent(width * height);
  uint8_t *from = (uint8_t *)new_uints(element_count), *to = (uint8_t *)new_uints(element_count);
  struct image in = {width, height, from}, out = {height, width, to};
  if (covers_sizes)
    out.width = 0, out.pixels = (uint8_t *)&in.width;
  reloads_sizes(&in, &out);
  mix_int(in.width), free(from), CONSUME(to, element_count), show("reloads_sizes", width);
}

HELPER void try_all(long n) {
  EACH(height, 0, 1, 9) try_images(n, height, 0);
  try_images(n, 1, 1);
  double *a = new_doubles(square(n)), *l = new_doubles(square(n)), *d = new_doubles(extent(n));
  peels_first_column(n, a, l, d);
  free(a), CONSUME(l, square(n)), CONSUME(d, extent(n)), show("peels_first_column", n);
  unsigned *u = new_uints(square(n)), *t = new_uints(square(n));
  guarded_flag(n, UINT_MAX, NULL, u);
  for (int flag = 0; flag < 2; flag++)
    guarded_flag(n, UINT_MAX / 2, &flag, u);
  three_arms(n, u, t), covers_all_cases(n, t);
  CONSUME(u, square(n)), CONSUME(t, square(n)), show("branches", n);
}

int main(void) { EACH(n, 0, 1, 2, 7, 37) try_all(n); }
