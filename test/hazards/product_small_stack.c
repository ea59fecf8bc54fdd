/* Matrix products run on two threads at once, each with a 256 KiB stack. Packing buffers
   placed on the stack overflow it, and buffers placed in a global are shared. */
// FAST-VERSION: default
// FAST-VERSION: forced in product
#define _GNU_SOURCE
#include "check.h"
#include <pthread.h>
struct job {
  long n;
  double *c, *a, *b;
};

KERNEL void product(long n, double *restrict c, const double *restrict a,
                    const double *restrict b) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

HELPER void *work(void *arg) {
  struct job *j = arg;
  for (int repeat = 0; repeat < 2; repeat++)
    product(j->n, j->c, j->a, j->b);
  return NULL;
}

int main(void) {
  pthread_attr_t attr;
  /* The wide guard turns an oversized frame into a clean fault. */
  if (pthread_attr_init(&attr) || pthread_attr_setstacksize(&attr, 256 << 10) ||
      pthread_attr_setguardsize(&attr, 64 << 20))
    return 2;
  EACH(n, -1, 0, 1, 33, 257) {
    size_t s = square(n);
    struct job jobs[2];
    pthread_t threads[2];
    for (int t = 0; t < 2; t++) {
      jobs[t].n = n;
      jobs[t].c = new_doubles(s), jobs[t].a = new_doubles(s), jobs[t].b = new_doubles(s);
    }
    for (int t = 0; t < 2; t++)
      if (pthread_create(&threads[t], &attr, work, &jobs[t]))
        return 2;
    for (int t = 0; t < 2; t++) {
      pthread_join(threads[t], NULL);
      CONSUME(jobs[t].c, s), free(jobs[t].a), free(jobs[t].b);
    }
    show("product", n);
  }
}
