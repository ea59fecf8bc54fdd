/* Nests that between them use packing, splitting, time tiles, expansion and an escaping scalar.
   SPACE qualifies the arrays' elements, and NO_MAIN leaves out everything that needs a C library. */
#ifndef SPACE
#define SPACE
#endif
#define NEST __attribute__((noinline))

NEST void product(int n, const SPACE double *a, const SPACE double *b, SPACE double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0.0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

NEST double solve(int n, const SPACE double *l, SPACE double *b) {
  double last = 0.0;
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      last = b[i * n + j];
      for (int k = 0; k < i; k++)
        last -= l[i * n + k] * b[k * n + j];
      b[i * n + j] = last / (l[i * n + i] + n);
    }
  return last;
}

NEST void smooth(int steps, int n, SPACE float *u, SPACE float *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        v[i * n + j] =
            0.25f * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1]);
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i * n + j] = v[i * n + j];
  }
}

#ifndef NO_MAIN
#include "../../hazards/check.h"

/* Subnormal, which some vector units flush to zero although their scalar units do not. */
HELPER float *new_tiny_floats(size_t count) {
  float *p = malloc(count * sizeof *p);
  for (size_t i = 0; i < count; i++)
    p[i] = (next_random() % 1000) * 1e-41f;
  return p;
}

int main(void) {
  EACH(n, 0, 1, 5, 37, 70) {
    size_t s = square(n);
    double *a = new_doubles(s), *b = new_doubles(s), *c = new_doubles(s);
    float *u = new_tiny_floats(s), *v = new_tiny_floats(s);
    product(n, (SPACE double *)a, (SPACE double *)b, (SPACE double *)c);
    mix_double(solve(n, (SPACE double *)a, (SPACE double *)b));
    smooth(9, n, (SPACE float *)u, (SPACE float *)v);
    free(a), CONSUME(b, s), CONSUME(c, s), CONSUME(u, s), CONSUME(v, s), show("nests", n);
  }
}
#endif
