// Small records that the IR moves whole, and complex products with their slow path for infinities.
// FORCED-REMARK-NOT: not optimized
// REMARK: vectorized
// FAST-VERSION: default
// FAST-VERSION: forced in sums_vectors narrow_product wide_product quotients
#include "../hazards/check.h"
#include <complex.h>
#include <math.h>

typedef struct {
  float x, y, z;
} vector;
typedef struct {
  int32_t low, high;
} pair;

static vector scaled_sum(vector a, vector b, float by) {
  return (vector){a.x + b.x * by, a.y + b.y * by, a.z + b.z * by};
}

KERNEL void sums_vectors(int n, const float *weights, const vector *in, vector *out) {
  for (int i = 0; i < n; i++) {
    vector sum = {1, 0, 2};
    for (int j = 0; j < n; j++)
      sum = scaled_sum(sum, in[j], weights[j * n + i]);
    out[i] = sum;
  }
}
KERNEL void copies_records(int n, vector *v, pair *p) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++) {
      v[j * n + i] = v[(j - 1) * n + i];
      v[j * n + i].y += v[j * n + i - 1].z;
      p[j * n + i] = p[j * n + i - 1];
      p[j * n + i].high ^= p[(j - 1) * n + i].low;
    }
}
#define PRODUCT(name, type)                                                                        \
  KERNEL void name(int n, const type *a, const type *b, type *c) {                                 \
    for (int i = 0; i < n; i++)                                                                    \
      for (int j = 0; j < n; j++)                                                                  \
        for (int k = 0; k < n; k++)                                                                \
          c[i * n + j] += a[i * n + k] * b[k * n + j];                                             \
  }
PRODUCT(narrow_product, float complex)
PRODUCT(wide_product, double complex)
KERNEL void quotients(int n, const double complex *a, double complex *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      c[j * n + i] = c[j * n + i] * a[j] / a[i];
}

HELPER float *narrowed(const double *wide, size_t count) {
  float *narrow = malloc(count * sizeof *narrow);
  for (size_t i = 0; i < count; i++)
    narrow[i] = wide[i];
  return narrow;
}
HELPER void mix_number(double value) { mix_double(isnan(value) ? 0.5 : value); }

HELPER void try_all(long n) {
  size_t count = 3 * square(n);
  double *a = new_doubles(count), *b = new_doubles(count), *c = new_doubles(count);
  float *in = narrowed(a, count), *out = narrowed(c, count);
  pair *pairs = (pair *)new_uints(2 * square(n));
  sums_vectors(n, in, (vector *)in, (vector *)out);
  copies_records(n, (vector *)out, pairs);
  free(in), CONSUME(out, count), CONSUME(pairs, square(n)), show("records", n);

  // Times a real number, this is NaN in both parts until the library mends it.
  a[0] = a[1] = INFINITY;
  for (long j = 0; j < n; j += 3)
    b[2 * j + 1] = 0;
  float *x = narrowed(a, count), *y = narrowed(b, count), *z = narrowed(c, count);
  narrow_product(n, (float complex *)x, (float complex *)y, (float complex *)z);
  wide_product(n, (double complex *)a, (double complex *)b, (double complex *)c);
  for (size_t i = 0; i < count; i++)
    mix_number(z[i]), mix_number(c[i]);
  quotients(n, (double complex *)b, (double complex *)c);
  for (size_t i = 0; i < count; i++)
    mix_number(c[i]);
  free(a), free(b), free(c), free(x), free(y), free(z), show("complex", n);
}

int main(void) { EACH(n, 0, 1, 2, 7, 45) try_all(n); }
