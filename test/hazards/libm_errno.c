/* Math calls in the nest set errno, so they are not pure: the last error in source order
   wins, errno is read between calls, and a call under a false guard must not run. */
// FAST-VERSION: forced in never_called
#include "check.h"
#include <errno.h>
#include <math.h>

KERNEL void last_error_wins(long n, const double *restrict a, double *restrict out) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      out[i * n + j] = log(a[i * n + j]);
}

KERNEL void read_each_time(long n, const double *restrict a, double *restrict out) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      errno = 0;
      double r = sqrt(a[i * n + j]);
      out[i * n + j] = errno ? -1 : r;
    }
}

KERNEL void never_called(long n, long from, double x, double *out) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      out[i * n + j] += 1;
      if (i >= from)
        out[i * n + j] += sqrt(x);
    }
}

HELPER void clear_errno(void) { errno = 0; }
HELPER void mix_errno(void) { mix_int(errno == EDOM ? 1 : errno == ERANGE ? 2 : errno != 0); }

int main(void) {
  EACH(n, SIZES) {
    long e = extent(n), s = e * e;
    double *a = new_doubles(s), *out = new_doubles(s);
    read_each_time(n, a, out);
    mix(out, s * 8), show("read_each_time", n);
    clear_errno(), never_called(n, n, -1.0, out), mix_errno();
    mix(out, s * 8), show("never_called", n);
    /* A range error comes last by columns, a domain error comes last by rows. */
    for (long i = 0; i < s; i++)
      a[i] = 1.0;
    a[(e - 1) * e] = -1.0, a[e - 1] = 0.0;
    clear_errno(), last_error_wins(n, a, out), mix_errno();
    out[(e - 1) * e] = 0;
    CONSUME(out, s), show("last_error_wins", n);
    free(a);
  }
}
