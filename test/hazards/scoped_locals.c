/* Local arrays with disjoint scopes may share a stack slot. Fusing their loops, or keeping
   scope markers in only one version of a nest, lets one overwrite the other. */
// FAST-VERSION: default
// FAST-VERSION: forced in two_scopes scope_outlives_nest
#include "check.h"

KERNEL void two_scopes(long n, unsigned *a, unsigned *b) {
  for (long i = 0; i < n; i++) {
    {
      unsigned first[320];
      for (long j = 0; j < n; j++)
        first[j] = a[j * n + i] * 3;
      for (long j = 0; j < n; j++)
        a[j * n + i] += first[n - 1 - j];
    }
    {
      unsigned second[320];
      for (long j = 0; j < n; j++)
        second[j] = b[j * n + i] + 1;
      for (long j = 0; j < n; j++)
        b[j * n + i] ^= second[n - 1 - j];
    }
  }
}

/* The scope opens between two nests and closes after a call. */
KERNEL void scope_outlives_nest(long n, unsigned *a, unsigned *b) {
  {
    unsigned before[320] = {1};
    for (long j = 0; j < n; j++)
      for (long i = 0; i < n; i++)
        before[i] += a[i * n + j];
    for (long i = 0; i < n; i++)
      b[i] += before[n - 1 - i];
  }
  unsigned after[320] = {2};
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      after[i] += b[i * n + j];
  mix(after, sizeof after);
}

KERNEL void growing_array(long n, unsigned *a) {
  for (long i = 0; i < n; i++) {
    unsigned row[i + 1];
    for (long j = 0; j <= i; j++)
      row[j] = a[j * n + i];
    for (long j = 0; j <= i; j++)
      a[i * n + j] += row[i - j];
  }
}

int main(void) {
  EACH(n, SIZES) {
    size_t s = square(n);
    unsigned *a = new_uints(s), *b = new_uints(s);
    EACH(same, 0, 1) {
      two_scopes(n, a, same ? a : b);
      scope_outlives_nest(n, a, same ? a : b);
    }
    growing_array(n, a);
    CONSUME(a, s), CONSUME(b, s), show("scopes", n);
  }
}
