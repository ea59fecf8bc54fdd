// Calls that may set errno move if they all set it to one value.
// REMARK: `exp`, which may set errno
// REMARK-NOT: `tanh`
// REMARK-NOT: `cos`
// FAST-VERSION: default
// FAST-VERSION: forced in range_errors domain_errors
#include "../hazards/check.h"
#include <errno.h>
#include <math.h>

KERNEL void range_errors(int n, const double *a, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * a[k * n + j];
      c[i * n + j] = tanh(sum) + 1 / cosh(sum);
    }
}
// Only the last row's results are kept, but any row may fail.
KERNEL void domain_errors(int n, const double *a, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      c[j] = cos(a[j * n + i]) < 0.7 ? 1 : sqrt(fabs(a[j]));
}
// The last failure decides.
KERNEL void both_errors(int n, const double *a, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      c[j * n + i] = exp(a[j * n + i]) > 2 ? 1 : acos(a[j * n + i]) > 1;
}

HELPER void try_one(void (*kernel)(int, const double *, double *), long n, double odd) {
  double *a = new_doubles(square(n)), *c = new_doubles(square(n));
  if (n > 2)
    a[2 * n] = kernel == both_errors && odd > 1 ? -2 : odd, a[n + 1] = fmin(odd, 1e4);
  errno = EINVAL;
  kernel(n, a, c);
  mix_int(errno), free(a), CONSUME(c, square(n)), show("errno", n);
}

int main(void) {
  EACH(n, 0, 1, 7, 70) EACH(fails, 0, 1) {
    try_one(range_errors, n, fails ? 1e4 : 0.5);
    try_one(domain_errors, n, fails ? INFINITY : 0.5);
    try_one(both_errors, n, fails ? 1e4 : 0.5);
  }
}
