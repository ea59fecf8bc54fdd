/* In-place stencils carry dependences with negative components and of run-time distance,
   so rectangular tiles, interchange and plain fusion are illegal without skewing or shifting. */
// FAST-VERSION: default
// FAST-VERSION: forced in relax ping_pong periodic
#include "check.h"

KERNEL void relax(long steps, long n, double *a) {
  for (long t = 0; t < steps; t++)
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < n - 1; j++)
        a[i * n + j] = (a[(i - 1) * n + j + 1] + a[i * n + j - 1] + a[(i + 1) * n + j - 1]) / 3;
}

KERNEL void ping_pong(long steps, long n, double *restrict a, double *restrict b) {
  for (long t = 0; t < steps; t++) {
    for (long i = 2; i < n - 2; i++)
      b[i] = (a[i - 2] + a[i + 2]) * 0.49;
    for (long i = n - 3; i >= 2; i--)
      a[i] = (b[i - 1] + b[i + 1] + a[i + 1]) * 0.33;
  }
}

KERNEL void periodic(long steps, long n, double *a) {
  for (long t = 0; t < steps; t++)
    for (long i = 0; i < n; i++)
      a[i] = 0.5 * a[i == 0 ? n - 1 : i - 1] + 0.4 * a[i == n - 1 ? 0 : i + 1];
}

KERNEL void any_distance(long n, long d, double *a) {
  for (long j = 3; j < n - 3; j++)
    for (long i = 1; i < n; i++)
      a[i * n + j] += 0.5 * a[(i - 1) * n + j + d];
}

int main(void) {
  EACH(n, -1, 0, 1, 3, 5, 34, 301) {
    size_t s = square(n);
    double *a = new_doubles(s), *b = new_doubles(s);
    EACH(steps, 0, 1, 35) relax(steps, n, a), ping_pong(steps, n, a, b), periodic(steps, n, b);
    EACH(d, -3, 0, 1, 3) any_distance(n, d, b);
    CONSUME(a, s), CONSUME(b, s), show("stencils", n);
  }
}
