/* One nest for each way of sharing work, and for each piece of the caller's state. */
#include "../../hazards/check.h"
#include <errno.h>
#include <fenv.h>
#include <math.h>

KERNEL void product(long n, double c[n][n], double a[n][n], double b[n][n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j <= i; j++)
      for (long k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[j][k];
}

KERNEL void factorise(long n, double a[n][n]) {
  for (long k = 0; k < n; k++)
    for (long i = k + 1; i < n; i++) {
      a[i][k] /= a[k][k];
      for (long j = k + 1; j < n; j++)
        a[i][j] += a[i][k] * a[k][j];
    }
}

KERNEL void diffuse(long steps, long n, double a[n][n], double b[n][n]) {
  for (long t = 0; t < steps; t++) {
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < n - 1; j++)
        b[i][j] = 0.24 * (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]);
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < n - 1; j++)
        a[i][j] = 0.26 * (b[i - 1][j] + b[i + 1][j] + b[i][j - 1] + b[i][j + 1]);
  }
}

KERNEL void scratch_row(long n, double a[n][n], double b[n][n], double row[n]) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < n; j++)
      row[j] = a[i][j] / (2 + b[i][j]);
    for (long j = 0; j < n; j++)
      a[i][j] = row[n - 1 - j] / (2 - b[i][j]);
  }
}

KERNEL void roots(long n, double c[restrict n][n], double a[restrict n][n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      c[i][j] = sqrt(a[i][j]);
}

_Thread_local double weights[512];

KERNEL void weigh(long n, double a[restrict n][n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      a[i][j] /= weights[j];
}

KERNEL void batch(long count, long n, double c[][n][n], double a[][n][n], double b[][n][n]) {
  for (long m = 0; m < count; m++)
    for (long i = 0; i < n; i++)
      for (long j = 0; j < n; j++) {
        double sum = 0;
        for (long k = 0; k < n; k++)
          sum += a[m][i][k] * b[m][k][j];
        c[m][i][j] += sum * weights[j];
      }
}

KERNEL void sweep(long n, double a[n][n]) {
  for (long i = 1; i < n; i++)
    for (long j = 1; j < n; j++)
      a[i][j] = (a[i - 1][j] + a[i][j - 1]) / (3 + a[i][j]);
}

HELPER void run(long n) {
  size_t cells = square(n);
  double *a = new_doubles(cells), *b = new_doubles(cells), *c = new_doubles(cells);
  double *row = new_doubles(n);
  for (long i = 0; i < n; i++)
    a[i * n + i] += n, weights[i] = 2 + row[i];
  errno = 0;
  product(n, (void *)c, (void *)a, (void *)b);
  factorise(n, (void *)a);
  diffuse(45, n, (void *)a, (void *)c);
  scratch_row(n, (void *)a, (void *)b, row);
  weigh(n, (void *)a);
  sweep(n, (void *)b);
  batch(1, n, (void *)c, (void *)a, (void *)b);
  batch(16, n / 4, (void *)c, (void *)a, (void *)b);
  mix(c, cells * sizeof *c);
  for (size_t i = 0; i < cells; i++)
    b[i] = fabs(b[i]);
  roots(n, (void *)c, (void *)b);
  mix_int(errno), mix(c, cells * sizeof *c);
  b[cells * 2 / 3] = -1;
  roots(n, (void *)c, (void *)b);
  mix_int(errno);
  CONSUME(a, cells), CONSUME(row, n), free(b), free(c), show("nests", n);
}

int main(void) {
  /* The runtime's threads exist before the rounding changes. */
  EACH(rounding, FE_TONEAREST, FE_UPWARD) {
    fesetround(rounding);
    EACH(n, SIZE_LIST) run(n);
  }
}
