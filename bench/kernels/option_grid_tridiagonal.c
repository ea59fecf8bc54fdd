/* Implicit time steps for a book of options: one tridiagonal system per contract, by Thomas's method.
   Style: an array of structs for the coefficients, scratch rows that each contract reuses. */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: fused, register-tiled, vectorized
#include "../support/bench.h"

typedef struct {
  double lower, diagonal, upper;
} Stencil;

KERNEL void kernel(int contracts, int points, const Stencil *stencil, double *value, double *ratio,
                   double *partial) {
  for (int c = 0; c < contracts; c++) {
    const Stencil s = stencil[c];
    double *v = value + (size_t)c * points;
    ratio[0] = s.upper / s.diagonal;
    partial[0] = v[0] / s.diagonal;
    for (int i = 1; i < points; i++) {
      double pivot = 1.0 / (s.diagonal - s.lower * ratio[i - 1]);
      ratio[i] = s.upper * pivot;
      partial[i] = (v[i] - s.lower * partial[i - 1]) * pivot;
    }
    v[points - 1] = partial[points - 1];
    for (int i = points - 2; i >= 0; i--)
      v[i] = partial[i] - ratio[i] * v[i + 1];
  }
}

static void run(const int *size) {
  int steps = size[0], contracts = size[1], points = size[2];
  Stencil *stencil = allocate(sizeof *stencil * contracts);
  for (int c = 0; c < contracts; c++) {
    double diffusion = 1.0 + uniform(), drift = 0.1 * uniform();
    stencil[c] = (Stencil){drift - diffusion, 1.0 + 2.0 * diffusion, -drift - diffusion};
  }
  double *value = random_doubles(contracts * points);
  double *ratio = random_doubles(points), *partial = random_doubles(points);
  TIMED_CALLS(steps, kernel(contracts, points, stencil, value, ratio, partial));
  hash_bytes(value, sizeof *value * contracts * points);
  hash_bytes(ratio, sizeof *ratio * points), hash_bytes(partial, sizeof *partial * points);
  free(stencil), free(value), free(ratio), free(partial);
}

static const Shape full = {25, 2000, 500};
static const Shape small[] = {{1, 0, 3}, {1, 1, 1}, {2, 7, 5}, {1, 19, 37}, {3, 77, 131}};
static const Sweep sweep = {{1, SWEPT, SWEPT}, 4096};
BENCHMARK(run, full, small, sweep)
