// Neither the empty lanes of a register tile nor its inactive lanes raise a floating-point exception.
// FLAGS: -O3 -march=x86-64-v3 -lm
// FAST-VERSION: default in multiply_infinities sum_lower_triangle divide_by_index_distance
// FAST-VERSION: default in solve_columns sum_guarded_roots sum_finite_products sum_nested_guards
#define _GNU_SOURCE
#include "../hazards/check.h"
#include <fenv.h>
#include <math.h>

#define MATRIX_KERNEL(name) KERNEL void name(long n, double a[n][n], double b[n][n], double c[n][n])
#define FOR(i, from, to) for (long i = from; i < to; i++)
#define RUN(kernel, special_value) run_kernel(#kernel, (Kernel *)kernel, special_value)
typedef void Kernel(long, void *, void *, void *);

// Zeros in the padding would give 0 * inf.
MATRIX_KERNEL(multiply_infinities) {
  FOR (i, 0, n)
    FOR (j, 0, n)
      FOR (k, 0, n)
        c[i][j] += a[i][k] * b[k][j];
}

// The lanes on the diagonal have valid operands, whose difference is zero.
MATRIX_KERNEL(sum_lower_triangle) {
  FOR (i, 0, n)
    FOR (j, 0, i)
      FOR (k, 0, n)
        c[i][j] += 1 / (a[i][k] - a[j][k]);
}

// The first lane past the end has the index n.
MATRIX_KERNEL(divide_by_index_distance) {
  FOR (i, 0, n)
    FOR (j, 0, n)
      FOR (k, 0, n)
        c[i][j] += a[i][k] * b[k][j] / (int)(n - j + k);
}

MATRIX_KERNEL(solve_columns) {
  FOR (j, 0, n)
    FOR (i, 0, n) {
      FOR (k, 0, i)
        c[j][i] += a[i][k] * c[j][k];
      c[j][i] = 1 / c[j][i];
    }
}

MATRIX_KERNEL(sum_guarded_roots) {
  FOR (i, 0, n)
    FOR (j, 0, n) {
      double difference = a[0][i] - b[0][j];
      if (difference > 0)
        c[0][i] += 1 / sqrt(difference) + (int)(8 / (difference + 1));
    }
}

// The guard excludes the infinities, which would give inf - inf.
MATRIX_KERNEL(sum_finite_products) {
  FOR (i, 0, n)
    FOR (j, 0, n) {
      double x = a[1][i], y = a[1][j];
      if (x + y < 1e9)
        c[0][i] += (x - y) * (x - y) / (x + 1) - (x - 2 * y) / y;
    }
}

MATRIX_KERNEL(sum_nested_guards) {
  FOR (i, 0, n)
    FOR (j, 0, n) {
      double difference = a[0][i] - a[0][j];
      if (difference != 0) {
        double quotient = b[0][j] / difference;
        c[0][i] += quotient;
        if (quotient > 1)
          c[0][i] -= sqrt(quotient - 1) / (quotient - 1);
      }
    }
}

// Distinct positive values.
HELPER double *create_matrix(long n, long seed) {
  double *matrix = malloc(square(n) * sizeof *matrix);
  FOR (i, 0, n * n)
    matrix[i] = 0.25 + (i * seed % 1000003) / 1000003.0;
  return matrix;
}

HELPER void run_kernel(const char *name, Kernel *kernel, double special_value) {
  EACH(n, 61, 203) {
    double *a = create_matrix(n, 7919), *b = create_matrix(n, 104729),
           *c = create_matrix(n, 611953);
    if (special_value != 0)
      a[n + 5] = a[n * n - 1] = b[n * n - 2] = special_value;
    feenableexcept(FE_INVALID | FE_DIVBYZERO);
    kernel(n, a, b, c);
    fedisableexcept(FE_INVALID | FE_DIVBYZERO);
    free(a), free(b), CONSUME(c, square(n)), show(name, n);
  }
}

int main(void) {
  RUN(multiply_infinities, INFINITY);
  RUN(sum_lower_triangle, 0);
  RUN(divide_by_index_distance, 0);
  RUN(solve_columns, 0);
  RUN(sum_guarded_roots, 0);
  RUN(sum_finite_products, INFINITY);
  RUN(sum_nested_guards, 0);
}
