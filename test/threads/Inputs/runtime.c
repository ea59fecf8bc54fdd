/* The part of an OpenMP runtime that Lory calls, on plain threads, so that ThreadSanitizer sees all
   its synchronisation. It spoils errno and the rounding mode, as a real one may, and logs each team. */
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4, MOST_THREADS = 64 };

struct job {
  void (*worker)(void *);
  void *frame;
};

static void *start(void *argument) {
  struct job *job = argument;
  fesetround(FE_TOWARDZERO);
  job->worker(job->frame);
  return NULL;
}

int omp_in_parallel(void) { return errno = EINVAL, 0; }

int omp_get_max_threads(void) { return errno = EINVAL, THREADS; }

/* The caller only waits, so that all the work is on other threads. */
void GOMP_parallel(void (*worker)(void *), void *frame, unsigned count, unsigned flags) {
  struct job job = {worker, frame};
  pthread_t threads[MOST_THREADS];
  fprintf(stderr, "team of %u\n", count);
  for (unsigned i = 0; i < count; i++)
    pthread_create(&threads[i], NULL, start, &job);
  for (unsigned i = 0; i < count; i++)
    pthread_join(threads[i], NULL);
  errno = EINVAL;
}
