/* The driver of the C and C++ styles. Each defines `multiply`, which times C = A * B for row-major
   A (m x k), B (k x n) and C (m x n), converting them to its own form first if it needs to. */
#include "../support/bench.h"

enum { LARGEST = 720 };

static void multiply(int m, int n, int k, double *a, double *b, double *c);

/* Copies a matrix between two leading dimensions. */
SUPPORT void copy_matrix(int rows, int cols, const void *from, int from_ld, void *to, int to_ld) {
  for (int i = 0; i < rows; i++)
    memcpy((double *)to + i * to_ld, (const double *)from + i * from_ld, sizeof(double) * cols);
}

static void run(const int *size) {
  int m = size[0], n = size[1], k = size[2];
  double *a = random_doubles(m * k), *b = random_doubles(k * n), *c = random_doubles(m * n);
  multiply(m, n, k, a, b, c);
  hash_bytes(c, sizeof *c * m * n);
  free(a), free(b), free(c);
}

static const Shape full = {640, 700, 600};
static const Shape small[] = {{1, 1, 1}, {3, 5, 2}, {7, 5, 9}, {101, 131, 77}};
static const Sweep sweep = {{SWEPT, SWEPT, SWEPT}, LARGEST};
BENCHMARK(run, full, small, sweep)
