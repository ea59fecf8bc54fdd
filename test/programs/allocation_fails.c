// With no memory left for packing or expansion, the original code runs and errno stays as it was.
// OpenMP runtimes do not survive having no memory.
// OPTIONS: -polly-parallel=false
// FAST-VERSION: optional, because its workspace cannot be allocated
#include "../hazards/check.h"
#include <errno.h>
#include <sys/resource.h>

KERNEL void product(long n, const double *a, const double *b, double *c) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        c[i * n + j] += a[k * n + i] * b[j * n + k];
}

HELPER void grow_stack(void) {
  char room[1 << 18];
  memset(room, 1, sizeof room);
}

/* Forbids new mappings and uses up what the heap still holds. */
HELPER void exhaust_memory(void) {
  struct rlimit limit;
  grow_stack();
  if (getrlimit(RLIMIT_AS, &limit))
    abort();
  limit.rlim_cur = 0;
  if (setrlimit(RLIMIT_AS, &limit))
    abort();
  /* Bounded, since an emulator may ignore the limit. */
  for (long blocks = 0; blocks < 100000 && malloc(64); blocks++)
    ;
}

int main(void) {
  EACH(n, 200) {
    size_t s = square(n);
    double *a = new_doubles(s), *b = new_doubles(s), *c = new_doubles(s);
    show("before", n);
    exhaust_memory();
    *(volatile int *)&errno = EINTR;
    product(n, a, b, c);
    mix_int(*(volatile int *)&errno), mix(c, s * sizeof *c), show("product", n);
  }
}
