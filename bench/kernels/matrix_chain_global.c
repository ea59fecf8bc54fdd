/* Cheapest parenthesization of a matrix chain: interval dynamic programming by increasing length.
   Style: fixed-size global arrays of which a run-time part is used, scalar accumulator. */
// FAST-VERSION: forced in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "../support/bench.h"
#include <limits.h>

#define MAX_N 1600
int dims[MAX_N + 1], cost[MAX_N][MAX_N];

KERNEL void kernel(int n) {
  for (int i = 0; i < n; i++)
    cost[i][i] = 0;
  for (int len = 2; len <= n; len++)
    for (int i = 0; i + len <= n; i++) {
      int j = i + len - 1, best = INT_MAX;
      for (int k = i; k < j; k++) {
        int c = cost[i][k] + cost[k + 1][j] + dims[i] * dims[k + 1] * dims[j + 1];
        if (c < best)
          best = c;
      }
      cost[i][j] = best;
    }
}

static void run(const int *size) {
  int n = size[0];
  for (int i = 0; i <= n; i++)
    dims[i] = 5 + rnd() % 60;
  for (int i = 0; i < n; i++)
    memset(cost[i], 0, sizeof(int) * n);
  TIMED(kernel(n));
  for (int i = 0; i < n; i++)
    hash_bytes(cost[i], sizeof(int) * n);
}

static const Shape full = {1400};
static const Shape small[] = {{0}, {1}, {2}, {7}, {33}, {129}};
static const Sweep sweep = {{SWEPT}, MAX_N};
BENCHMARK(run, full, small, sweep)
