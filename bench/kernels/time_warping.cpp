// Dynamic time warping: the table of cheapest alignments between the prefixes of two signals.
// Style: a class with member vectors, std::min over an initializer list.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: wavefront, register-tiled
#include "../support/containers.h"
#include <algorithm>
#include <cmath>

struct Aligner {
  std::vector<float> query, reference, cost;
  float &at(std::size_t i, std::size_t j) { return cost[i * (reference.size() + 1) + j]; }

  KERNEL void kernel() {
    for (std::size_t i = 1; i <= query.size(); ++i)
      for (std::size_t j = 1; j <= reference.size(); ++j)
        at(i, j) = std::abs(query[i - 1] - reference[j - 1]) +
                   std::min({at(i - 1, j), at(i, j - 1), at(i - 1, j - 1)});
  }
};

static void run(const int *size) {
  int calls = size[0], m = size[1], n = size[2];
  Aligner aligner{random_vector<float>(m), random_vector<float>(n),
                  random_vector<float>((m + 1) * (n + 1), 1.0)};
  TIMED_CALLS(calls, aligner.kernel());
  hash_vector(aligner.cost);
}

static const Shape full = {20, 2000, 2400};
static const Shape small[] = {{1, 0, 3}, {1, 1, 1}, {2, 7, 5}, {1, 19, 37}, {1, 113, 141}};
static const Sweep sweep = {{1, SWEPT, SWEPT}, 4096};
BENCHMARK(run, full, small, sweep)
