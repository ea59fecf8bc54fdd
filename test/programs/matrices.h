/* Runs kernels on three square matrices, at sizes on both sides of the tiles' edges. */
#include "../hazards/check.h"

#ifndef ELEMENT
#define ELEMENT double
#endif
typedef ELEMENT T;

#define MATRIX_KERNEL(name) KERNEL void name(long n, T a[n][n], T b[n][n], T c[n][n])
#define FOR(i, from, to) for (long i = from; i < to; i++)
#define RUN(kernel) run(#kernel, (Kernel *)kernel)
typedef void Kernel(long, void *, void *, void *);

/* A heavy diagonal keeps solves and factorizations finite. */
HELPER T *new_matrix(long n) {
  double *values = new_doubles(square(n));
  T *matrix = malloc(square(n) * sizeof(T));
  for (size_t i = 0; i < square(n); i++)
    matrix[i] = (T)0.5 ? values[i] + (i % (n + 1) ? 0 : n + 1) : 60 + values[i] * 60;
  free(values);
  return matrix;
}

HELPER void run(const char *name, Kernel *kernel) {
  EACH(n, 1, 2, 7, 16, 33, 107) {
    T *a = new_matrix(n), *b = new_matrix(n), *c = new_matrix(n);
    kernel(n, a, b, c);
    CONSUME(a, square(n)), CONSUME(b, square(n)), CONSUME(c, square(n)), show(name, n);
  }
}
