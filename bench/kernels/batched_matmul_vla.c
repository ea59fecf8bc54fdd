/* A batch of independent single-precision products C[b] = A[b] * B[b].
   Style: C99 variable-length array parameters, accumulation in memory. */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "../support/bench.h"

KERNEL void kernel(int batch, int m, int n, int k, float a[batch][m][k], float b[batch][k][n],
                   float c[batch][m][n]) {
  for (int s = 0; s < batch; s++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) {
        c[s][i][j] = 0.0f;
        for (int p = 0; p < k; p++)
          c[s][i][j] += a[s][i][p] * b[s][p][j];
      }
}

static void run(const int *size) {
  int batch = size[0], m = size[1], n = size[2], k = size[3];
  void *a = random_floats(batch * m * k), *b = random_floats(batch * k * n);
  void *c = random_floats(batch * m * n);
  TIMED(kernel(batch, m, n, k, a, b, c));
  hash_bytes(c, sizeof(float) * batch * m * n);
  free(a), free(b), free(c);
}

static const Shape full = {64, 160, 192, 176};
static const Shape small[] = {
    {1, 1, 1, 1}, {2, 3, 1, 5}, {3, 7, 5, 9}, {5, 17, 33, 13}, {2, 71, 113, 89}};
static const Sweep sweep = {{4, SWEPT, SWEPT, SWEPT}, 1000};
BENCHMARK(run, full, small, sweep)
