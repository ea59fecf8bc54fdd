/* NaN, infinities and -0.0 make compare-and-select minima order-dependent, and make
   x + 0.0, x * 0.0 and reassociated sums differ from their simplified forms. */
// FAST-VERSION: default
// FAST-VERSION: forced in running_min column_max zero_signs scaled_product ordered_sum
#include "check.h"
#include <math.h>

KERNEL double running_min(long n, const double *a) {
  double m = 0.0;
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      m = m < a[i * n + j] ? m : a[i * n + j];
  return m;
}

KERNEL void column_max(long n, const double *restrict a, double *restrict out) {
  for (long j = 0; j < n; j++)
    for (long i = n - 1; i >= 0; i--)
      if (!(a[i * n + j] <= out[j]))
        out[j] = a[i * n + j];
}

/* The first sum of negative zeros is -0.0 and the second is +0.0. */
KERNEL void zero_signs(long n, const double *restrict a, double *restrict kept,
                       double *restrict lost) {
  for (long j = 0; j < n; j++) {
    kept[j] = -0.0, lost[j] = 0.0;
    for (long i = 0; i < n; i++)
      kept[j] += a[i * n + j], lost[j] += a[i * n + j];
  }
}

KERNEL void scaled_product(long n, double beta, const double *restrict a, double *restrict c) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      c[i * n + j] *= beta;
      for (long k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * a[k * n + j];
    }
}

KERNEL void ordered_sum(long n, const double *restrict a, double *restrict sum) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      *sum += a[i * n + j];
}

/* The sign and payload of a computed NaN are unspecified, so all NaNs hash alike. */
HELPER void mix_values(const double *p, size_t count) {
  for (size_t i = 0; i < count; i++)
    mix_double(isnan(p[i]) ? 12345.0 : p[i]);
}

HELPER double *input(size_t count, long kind) {
  static const double special[] = {NAN, INFINITY, -INFINITY, 0.0, -0.0, 5e-324, 1e300};
  double *a = new_doubles(count);
  for (size_t i = 0; i < count; i++) {
    if (kind == 1 && next_random() % 200 == 0)
      a[i] = special[next_random() % 7];
    if (kind == 2)
      a[i] = next_random() & 8 ? 0.0 : -0.0;
    if (kind == 3)
      a[i] = -0.0;
  }
  return a;
}

int main(void) {
  EACH(n, -1, 0, 1, 2, 33, 203) {
    size_t e = extent(n), s = e * e;
    EACH(kind, 0, 1, 2, 3) {
      double *a = input(s, kind), *c = input(s, kind), *x = input(e, kind), *y = input(e, kind);
      double r[2] = {running_min(n, a), -0.0};
      ordered_sum(n, a, &r[1]);
      column_max(n, a, x);
      mix_values(r, 2), mix_values(x, e);
      zero_signs(n, a, x, y);
      scaled_product(n, 0.0, a, c);
      mix_values(x, e), mix_values(y, e), mix_values(c, s);
      free(a), free(c), free(x), free(y);
    }
    show("special", n);
  }
}
