// depths[state->level] is loaded with the level that select_level stores. The value that was
// loaded before that call, INT_MAX, is never used as an index.
// FLAGS: -O3 -march=x86-64-v3
// FAST-VERSION: default in refine
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

struct state {
  int level;
};

__attribute__((noinline)) void select_level(struct state *state, int n) { state->level = n > 100; }

__attribute__((noinline)) void refine(int n, struct state *state, const int *depths, const int *a,
                                      const int *b, int *c) {
  int previous_level = state->level;
  select_level(state, n);
  for (int i = 0; i < n; i++) {
    int depth = depths[state->level];
    for (int k = 0; k < depth; k++)
      for (int j = 0; j < n; j++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
    if (i < previous_level)
      c[i * n] = 0;
  }
}

int main(void) {
  volatile int size = 200;
  int n = size, depths[] = {50, 150}, *a = malloc(n * n * sizeof *a),
      *b = malloc(n * n * sizeof *b), *c = calloc(n * n, sizeof *c);
  for (int i = 0; i < n * n; i++)
    a[i] = i % 7, b[i] = i % 11;
  struct state state = {INT_MAX};
  refine(n, &state, depths, a, b, c);
  long checksum = 0;
  for (int i = 0; i < n * n; i++)
    checksum += c[i];
  printf("%ld\n", checksum);
  return 0;
}
