/* Volatile and atomic accesses may not be dropped, merged or reordered. A second view of
   the same pages, and tickets drawn from a counter, turn their order into data. */
// FAST-VERSION: optional, because volatile and atomic accesses keep their order
#define _GNU_SOURCE
#include "check.h"
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>
enum { W = 320, BYTES = 4 * W * W };

/* One view is read 4 * W * W bytes above the other, yet it is the same memory. */
KERNEL void two_views(long n, volatile unsigned (*a)[W]) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      a[i][j] = a[W + j][i] * 3 + a[W][0];
}

KERNEL void overwritten_store(long n, volatile unsigned (*a)[W], unsigned *restrict log) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      a[0][0] = i + 2 * j;
      log[i * n + j] = a[W][0];
      a[0][0] = 0;
    }
}

KERNEL void tickets(long n, atomic_uint *counter, unsigned *restrict log) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      log[i * n + j] += atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
}

KERNEL void load_store(long n, atomic_uint *element, unsigned *restrict log) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      log[i * n + j] += atomic_load_explicit(element, memory_order_acquire);
      atomic_store_explicit(element, log[i * n + j], memory_order_release);
    }
}

int main(void) {
  int fd = memfd_create("views", 0);
  char *base = mmap(0, 2 * BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (fd < 0 || ftruncate(fd, BYTES) || base == MAP_FAILED)
    return 2;
  for (int v = 0; v < 2; v++)
    if (mmap(base + v * BYTES, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) ==
        MAP_FAILED)
      return 2;
  EACH(n, SIZES) {
    size_t s = square(n);
    unsigned *fresh = new_uints(W * W), *log = new_uints(s);
    atomic_uint counter = 5;
    memcpy(base, fresh, BYTES), free(fresh);
    two_views(n, (void *)base);
    overwritten_store(n, (void *)base, log);
    mix(base, BYTES), mix(log, s * 4), show("volatile", n);
    tickets(n, &counter, log);
    load_store(n, &counter, log);
    mix_int(counter), CONSUME(log, s), show("atomic", n);
  }
}
