// A temporary of one cell that one wave stores and later waves load belongs to all threads.
// RUN: %compare %s -polly-parallel -polly-num-threads=3 -march=native | FileCheck %s
// CHECK: parallel in waves
#include "../hazards/check.h"

#define INTERIOR                                                                                   \
  for (int i = 1; i < n - 1; i++)                                                                  \
    for (int j = 1; j < n - 1; j++)
#define AROUND(grid) (0.25 * (grid[i - 1][j] + grid[i][j - 1] + grid[i + 1][j] + grid[i][j + 1]))
#define ROUNDS(column)                                                                             \
  for (int round = 0; round < rounds; round++) {                                                   \
    for (int t = 0; t < 40; t++) {                                                                 \
      INTERIOR {                                                                                   \
        b[i][j] = AROUND(a);                                                                       \
        if (t + i + j == 2)                                                                        \
          drift[j - 1] = b[i][j] * 0.001;                                                          \
      }                                                                                            \
      INTERIOR a[i][j] = AROUND(b) + drift[0];                                                     \
    }                                                                                              \
    probes[round][column] = a[2][2];                                                               \
  }

// The second run overwrites the first one's drift, which is then not copied out.
KERNEL void diffuse(int n, int rounds, double (*restrict a)[n], double (*restrict b)[n],
                    double (*restrict probes)[n], double *restrict drift) {
  ROUNDS(0)
  ROUNDS(1)
}

int main(void) {
  EACH(n, 603) {
    double *a = new_doubles(square(n)), *b = new_doubles(square(n));
    double *probes = new_doubles(3 * n), *drift = new_doubles(n);
    diffuse(n, 3, (void *)a, (void *)b, (void *)probes, drift);
    CONSUME(a, square(n)), CONSUME(probes, 3 * n), CONSUME(drift, n), free(b), show("drift", n);
  }
}
