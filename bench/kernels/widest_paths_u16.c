/* The widest path between every pair of routers, by in-place max-min closure of link capacities.
   Style: a struct with a flexible array of 16-bit elements, a conditional store. */
// FAST-VERSION: forced in kernel
// TRANSFORMATIONS: packed, register-tiled, vectorized, cache-tiled
#include "../support/bench.h"

typedef struct {
  size_t routers;
  uint16_t capacity[];
} Network;

KERNEL void kernel(Network *net) {
  const size_t n = net->routers;
  for (size_t via = 0; via < n; via++)
    for (size_t from = 0; from < n; from++)
      for (size_t to = 0; to < n; to++) {
        uint16_t first = net->capacity[from * n + via], second = net->capacity[via * n + to];
        uint16_t bottleneck = first < second ? first : second;
        if (bottleneck > net->capacity[from * n + to])
          net->capacity[from * n + to] = bottleneck;
      }
}

static void run(const int *size) {
  size_t n = size[0];
  Network *net = allocate(sizeof *net + sizeof(uint16_t) * n * n);
  net->routers = n;
  for (size_t i = 0; i < n * n; i++)
    net->capacity[i] = rnd() % 4 ? 0 : rnd() >> 8;
  TIMED(kernel(net));
  hash_bytes(net->capacity, sizeof(uint16_t) * n * n);
  free(net);
}

static const Shape full = {640};
static const Shape small[] = {{0}, {1}, {2}, {7}, {37}, {131}};
static const Sweep sweep = {{SWEPT}, 2048};
BENCHMARK(run, full, small, sweep)
