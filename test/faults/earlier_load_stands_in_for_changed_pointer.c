// The loop's bounds use two values of queue->current, loaded before and after it changes. Only the
// second points to readable memory.
// FLAGS: -O3 -march=x86-64-v3
// FAST-VERSION: default in multiply
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

struct queue {
  int *current;
};

__attribute__((noinline)) void multiply(long n, struct queue *queue, int **cursor, int *next,
                                        int *end, const int *a, const int *b, int *c) {
  int *previous = queue->current;
  *cursor = next;
  int *current = queue->current;
  long row_count = end - previous, i = 0;
  do {
    long depth = *current;
    for (long k = 0; k < depth; k++)
      for (long j = 0; j < n; j++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
  } while (++i < row_count);
}

int main(void) {
  volatile long size = 200;
  int n = size, *a = malloc(n * n * sizeof *a), *c = calloc(n * n, sizeof *c), *unused;
  int *unreadable = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int depths[200] = {n};
  for (long i = 0; i < n * n; i++)
    a[i] = i % 7;
  struct queue queue = {unreadable};
  multiply(n, &queue, &queue.current, depths, unreadable + n, a, a, c);
  multiply(n, &queue, &unused, NULL, depths + n, a, a, c);
  printf("%d %d\n", c[0], c[n * n - 1]);
  return 0;
}
