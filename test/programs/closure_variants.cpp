// Closures with several statements or on row tables get the plan of the textbook Floyd-Warshall.
// REMARK: expanded, split
// TRANSFORMATIONS: cache-tiled, node-split
// REMARK-NOT: optimized: distributed
// FAST-VERSION: default in nested_vectors with_successors
// FAST-VERSION: forced in swapped_values
#include "../hazards/check.h"
#include <algorithm>
#include <vector>

#define FOR(i, n) for (long i = 0; i < n; i++)

KERNEL void nested_vectors(std::vector<std::vector<double>> &distance) {
  long n = distance.size();
  FOR (k, n)
    FOR (i, n)
      FOR (j, n)
        distance[i][j] = std::min(distance[i][j], distance[i][k] + distance[k][j]);
}

KERNEL void with_successors(long n, unsigned *distance, unsigned *successor) {
  FOR (k, n)
    FOR (i, n)
      FOR (j, n) {
        unsigned direct = distance[i * n + j], detour = distance[i * n + k] + distance[k * n + j];
        unsigned old_step = successor[i * n + j], new_step = successor[i * n + k];
        distance[i * n + j] = detour < direct ? detour : direct;
        successor[i * n + j] = detour < direct ? new_step : old_step;
      }
}

// Each store needs a value that the other overwrites, and the result depends on every step.
KERNEL void swapped_values(long n, unsigned *a, unsigned *b) {
  FOR (k, n)
    FOR (i, n)
      FOR (j, n) {
        unsigned from_a = a[i * n + j] * 3 + a[i * n + k], from_b = b[i * n + j] ^ b[k * n + j];
        a[i * n + j] = from_b;
        b[i * n + j] = from_a;
      }
}

HELPER void run_nested_vectors(long n) {
  double *weights = new_doubles(square(n));
  std::vector<std::vector<double>> distance(n, std::vector<double>(n));
  FOR (i, n)
    FOR (j, n)
      distance[i][j] = 1 + weights[i * n + j];
  nested_vectors(distance);
  for (auto &row : distance)
    mix(row.data(), n * sizeof(double));
  free(weights), show("nested_vectors", n);
}

int main() {
  EACH(n, 1, 2, 7, 33, 107, 203) {
    run_nested_vectors(n);
    for (auto kernel : {with_successors, swapped_values}) {
      unsigned *first = new_uints(square(n)), *second = new_uints(square(n));
      kernel(n, first, second);
      CONSUME(first, square(n)), CONSUME(second, square(n)), show("flat", n);
    }
  }
}
