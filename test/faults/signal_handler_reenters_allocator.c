// The fast version of a function that does not call the allocator does not call it either. The
// nest runs in a signal handler that interrupts malloc.
// FLAGS: -O3 -march=x86-64-v3 -Wl,--wrap=malloc,--wrap=calloc
// FAST-VERSION: default in mix_block
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

void *__real_malloc(size_t), *__real_calloc(size_t, size_t);
enum { MAX_SIZE = 160 };
float gains[MAX_SIZE * MAX_SIZE], samples[MAX_SIZE * MAX_SIZE], mixed[MAX_SIZE * MAX_SIZE];
static volatile sig_atomic_t size = MAX_SIZE, is_armed, is_in_allocator, reentry_count;

// The signal arrives while the allocator would hold its lock.
void *__wrap_malloc(size_t byte_count) {
  is_in_allocator = 1;
  if (is_armed)
    is_armed = 0, raise(SIGALRM);
  is_in_allocator = 0;
  return __real_malloc(byte_count);
}

void *__wrap_calloc(size_t count, size_t element_size) {
  reentry_count += is_in_allocator;
  return __real_calloc(count, element_size);
}

static void mix_block(int signal_number) {
  int n = size;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        mixed[i * n + j] += samples[i * n + k] * gains[k * n + j];
}

int main(void) {
  for (int i = 0; i < MAX_SIZE * MAX_SIZE; i++)
    gains[i] = i % 7, samples[i] = i % 11;
  signal(SIGALRM, mix_block);
  is_armed = 1;
  void *(*volatile allocate)(size_t) = malloc;
  free(allocate(4096));
  printf("%.1f, %d reentrant allocations\n", mixed[MAX_SIZE + 1], reentry_count);
  return reentry_count != 0;
}
