/* Explicit time stepping of the 2D heat equation (5-point Jacobi stencil).
   Style: flat pointers without restrict, int indices, buffers swapped after every step. */
// FAST-VERSION: forced in kernel
// TRANSFORMATIONS: time-tiled
#include "../support/bench.h"

KERNEL void kernel(int steps, int ny, int nx, double r, double *u, double *next) {
  for (int t = 0; t < steps; t++) {
    for (int y = 1; y < ny - 1; y++)
      for (int x = 1; x < nx - 1; x++)
        next[y * nx + x] =
            u[y * nx + x] + r * (u[(y - 1) * nx + x] + u[(y + 1) * nx + x] + u[y * nx + x - 1] +
                                 u[y * nx + x + 1] - 4.0 * u[y * nx + x]);
    double *swap = u;
    u = next;
    next = swap;
  }
}

static void run(const int *size) {
  int steps = size[0], ny = size[1], nx = size[2];
  size_t bytes = sizeof(double) * ny * nx;
  double *u = random_doubles(ny * nx), *next = memcpy(allocate(bytes), u, bytes);
  TIMED(kernel(steps, ny, nx, 0.21, u, next));
  hash_bytes(steps % 2 ? next : u, bytes);
  free(u), free(next);
}

static const Shape full = {50, 2600, 2500};
static const Shape small[] = {{3, 0, 0}, {2, 1, 1},   {0, 5, 7},     {1, 3, 3},
                              {5, 9, 7}, {4, 19, 37}, {37, 103, 141}};
static const Sweep sweep = {{20, SWEPT, SWEPT}, 4096};
BENCHMARK(run, full, small, sweep)
