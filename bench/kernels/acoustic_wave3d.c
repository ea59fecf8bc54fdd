/* Seismic modeling: the 3D acoustic wave equation, fourth order in space and leapfrog in time.
   Style: pointers cast to variable-length arrays, two time levels chosen by the step's parity. */
// FAST-VERSION: forced in kernel
// TRANSFORMATIONS: time-tiled
#include "../support/bench.h"

KERNEL void kernel(int steps, int nz, int ny, int nx, const float *velocity, float *levels) {
  const float (*v)[ny][nx] = (const void *)velocity;
  float (*p)[nz][ny][nx] = (void *)levels;
  const float c0 = -7.5f, c1 = 4.0f / 3, c2 = -1.0f / 12;
  for (int t = 0; t < steps; t++) {
    float (*now)[ny][nx] = p[t % 2], (*next)[ny][nx] = p[(t + 1) % 2];
    for (int z = 2; z < nz - 2; z++)
      for (int y = 2; y < ny - 2; y++)
        for (int x = 2; x < nx - 2; x++) {
          float near = now[z][y][x - 1] + now[z][y][x + 1] + now[z][y - 1][x] + now[z][y + 1][x] +
                       now[z - 1][y][x] + now[z + 1][y][x];
          float far = now[z][y][x - 2] + now[z][y][x + 2] + now[z][y - 2][x] + now[z][y + 2][x] +
                      now[z - 2][y][x] + now[z + 2][y][x];
          float laplacian = c0 * now[z][y][x] + c1 * near + c2 * far;
          next[z][y][x] = 2.0f * now[z][y][x] - next[z][y][x] + v[z][y][x] * laplacian;
        }
  }
}

static void run(const int *size) {
  int steps = size[0], nz = size[1], ny = size[2], nx = size[3], element_count = nz * ny * nx;
  float *velocity = random_floats(element_count), *levels = random_floats(2 * element_count);
  for (int i = 0; i < element_count; i++)
    velocity[i] = 0.1f + 0.05f * velocity[i];
  TIMED(kernel(steps, nz, ny, nx, velocity, levels));
  hash_bytes(levels, sizeof *levels * 2 * element_count);
  free(velocity), free(levels);
}

static const Shape full = {24, 200, 210, 220};
static const Shape small[] = {
    {2, 1, 1, 1}, {0, 5, 5, 5}, {1, 5, 5, 5}, {3, 9, 7, 11}, {11, 23, 19, 53}};
static const Sweep sweep = {{8, SWEPT, SWEPT, SWEPT}, 256};
BENCHMARK(run, full, small, sweep)
