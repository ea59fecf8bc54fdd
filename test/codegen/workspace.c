// One block of workspace is reused by all modules, threads and signal handlers, and none leaks.
// DEFINE: %{flags} =
// DEFINE: %{run} = %clang -O3 %{flags} -mllvm -lory-report %s %S/Inputs/product.c -pthread -fuse-ld=lld \
// DEFINE:   -Wl,--wrap=mmap,--wrap=munmap -o %t && %t 2>&1 | FileCheck %s
// RUN: %{run}
// REDEFINE: %{flags} = -flto=thin
// RUN: %{run}
// CHECK-DAG: product: 1 x original code; {{.*}} memory
// CHECK-DAG: product: {{[0-9]+}} x fast version
// CHECK-DAG: local_product: {{[0-9]+}} x fast version
#include "Inputs/product.h"
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { SIZE = 150, THREAD_COUNT = 4 };

void *__real_mmap(void *, size_t, int, int, int, off_t);
int __real_munmap(void *, size_t);
static atomic_int map_count, unmap_count, fails_next, signals_next;

__attribute__((used)) void *__wrap_mmap(void *address, size_t bytes, int protection, int flags,
                                        int file, off_t offset) {
  errno = ENOMEM;
  if (atomic_exchange(&fails_next, 0))
    return MAP_FAILED;
  if (atomic_exchange(&signals_next, 0))
    raise(SIGUSR1);
  map_count++;
  return __real_mmap(address, bytes, protection, flags, file, offset);
}

__attribute__((used)) int __wrap_munmap(void *address, size_t bytes) {
  errno = EINVAL;
  unmap_count++;
  return __real_munmap(address, bytes);
}

__attribute__((noinline)) void product(OPERANDS);
__attribute__((noinline)) void local_product(OPERANDS) { PRODUCT() }

static double ones[SIZE * SIZE];

static void check_product(void (*volatile kernel)(OPERANDS), double value) {
  double *b = malloc(sizeof ones), *c = calloc(1, sizeof ones);
  for (int i = 0; i < SIZE * SIZE; i++)
    b[i] = value;
  *(volatile int *)&errno = EINTR;
  kernel(SIZE, ones, b, c);
  assert(*(volatile int *)&errno == EINTR);
  for (int i = 0; i < SIZE * SIZE; i++)
    assert(c[i] == SIZE * value);
  free(b), free(c);
}

static void handle_signal(int number) { check_product(local_product, number); }

static void *run_thread(void *index) {
  for (int round = 0; round < 10; round++)
    check_product(product, (long)index);
  return NULL;
}

int main(void) {
  for (int i = 0; i < SIZE * SIZE; i++)
    ones[i] = 1;
  fails_next = 1;
  check_product(product, 1);
  assert(map_count == 0);

  signal(SIGUSR1, handle_signal);
  signals_next = 1;
  check_product(product, 2);
  assert(map_count == 2 && unmap_count == 1);

  check_product(product, 3), check_product(local_product, 4);
  assert(map_count == 2);

  pthread_t threads[THREAD_COUNT];
  for (long index = 0; index < THREAD_COUNT; index++)
    pthread_create(&threads[index], NULL, run_thread, (void *)index);
  for (int index = 0; index < THREAD_COUNT; index++)
    pthread_join(threads[index], NULL);
  assert(map_count == unmap_count + 1);
}
