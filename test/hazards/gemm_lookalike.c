/* Triple nests with the shape of a matrix product whose bounds, operators, operands or
   subscripts differ in one detail, so a packed product kernel would compute something else. */
// FAST-VERSION: default
// FAST-VERSION: forced in genuine decaying min_plus uses_counters reads_result extra_operand
// FAST-VERSION: forced in reversed_k writes_operand triangular_k triangular_j odd_rows chained
#include "check.h"

#define NEST(name, I, J, K, body)                                                                  \
  KERNEL void name(long n, double c[restrict n][n], double a[restrict n][n],                       \
                   double b[restrict n][n]) {                                                      \
    for (long i = 0; i < n; i++)                                                                   \
      if (I)                                                                                       \
        for (long j = 0; J; j++)                                                                   \
          for (long k = 0; K; k++) {                                                               \
            body;                                                                                  \
          }                                                                                        \
  }
#define FULL(name, body) NEST(name, 1, j < n, k < n, body)

FULL(genuine, c[i][j] += a[i][k] * b[k][j])
FULL(decaying, c[i][j] = 0.5 * c[i][j] + a[i][k] * b[k][j])
FULL(min_plus, double t = a[i][k] + b[k][j]; c[i][j] = t < c[i][j] ? t : c[i][j])
FULL(uses_counters, c[i][j] += a[i][k] * b[k][j] * (double)(i - k))
FULL(reads_result, c[i][j] += 0.01 * c[i][k] * b[k][j]; (void)a)
FULL(extra_operand, c[i][j] += a[i][k] * b[k][j] * a[k][i])
FULL(reversed_k, c[i][j] += a[i][n - 1 - k] * b[k][j])
FULL(writes_operand, c[i][j] += a[i][k] * b[k][j]; a[i][k] = -a[i][k])
NEST(triangular_k, 1, j < n, k <= i, c[i][j] += a[i][k] * b[k][j])
NEST(triangular_j, 1, j <= i, k < n, c[i][j] += a[i][k] * b[k][j])
NEST(odd_rows, i % 2, j < n, k < n, c[i][j] += a[i][k] * b[k][j])

/* An operand is rewritten between two products. */
KERNEL void chained(long n, double c[restrict n][n], double a[restrict n][n],
                    double b[restrict n][n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j];
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        b[i][j] += a[i][k] * c[k][j];
}

#define RUN(f)                                                                                     \
  EACH(n, 1, 2, 33, 203) {                                                                         \
    double *c = new_doubles(n * n), *a = new_doubles(n * n), *b = new_doubles(n * n);              \
    f(n, (void *)c, (void *)a, (void *)b);                                                         \
    CONSUME(c, n * n), CONSUME(a, n * n), CONSUME(b, n * n), show(#f, n);                          \
  }

int main(void) {
  RUN(genuine);
  RUN(decaying);
  RUN(min_plus);
  RUN(uses_counters);
  RUN(reads_result);
  RUN(extra_operand);
  RUN(reversed_k);
  RUN(writes_operand);
  RUN(triangular_k);
  RUN(triangular_j);
  RUN(odd_rows);
  RUN(chained);
}
