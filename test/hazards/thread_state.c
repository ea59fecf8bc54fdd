/* Parallel-looking nests use thread-local data, values from enclosing loops and conditions.
   Moving their bodies to other threads must keep the calling thread's copies and all live values. */
// FAST-VERSION: forced in reads_thread_local writes_thread_local outer_values
#include "check.h"
_Thread_local unsigned local_table[320];

KERNEL void reads_thread_local(long n, unsigned *restrict a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      a[i * n + j] = a[i * n + j] * 3 + local_table[j];
}

KERNEL void writes_thread_local(long n, const unsigned *restrict a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      local_table[i] += a[i * n + j];
}

KERNEL void outer_values(long n, long edge, unsigned *restrict a, const unsigned *restrict x) {
  for (long t = 0; t < 3; t++) {
    unsigned carried = a[0] + t;
    for (long i = 0; i < n; i++)
      for (long j = 0; j < n; j++) {
        if (i > edge + t)
          a[i * n + j] += carried;
        if (x[j] & 8)
          a[i * n + j] *= 3;
      }
  }
}

int main(void) {
  EACH(n, SIZES) {
    size_t s = square(n);
    unsigned *a = new_uints(s), *x = new_uints(320);
    memcpy(local_table, x, sizeof local_table);
    reads_thread_local(n, a);
    writes_thread_local(n, a);
    mix(a, s * 4), mix(local_table, sizeof local_table), show("thread_local", n);
    free(a), a = new_uints(s);
    EACH(edge, -1, n / 2, n) outer_values(n, edge, a, x);
    CONSUME(a, s), free(x), show("outer_values", n);
  }
}
