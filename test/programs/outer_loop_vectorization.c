// Each mechanism of the outer-loop vectorizer, at sizes around the number of lanes.
// OPTIONS: -lory-skip-searches=schedule
// FAST-VERSION: forced in sum_residuals solve_lines update_records walk_backward call_per_lane multiply_blocks
// FORCED-REMARK: outer-loop-vectorized
#include "../hazards/check.h"
#include <math.h>

KERNEL double sum_residuals(long n, const double *u, double *next, double *maximum) {
  double norm = 0, largest = -1;
  for (long i = 1; i < n - 1; i++)
    for (long j = 1; j < n - 1; j++) {
      double residual =
          u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] - 3 * u[i * n + j + 1];
      norm += residual * residual;
      largest = residual > largest ? residual : largest;
      next[i * n + j] = u[i * n + j] + 0.3 * residual;
    }
  *maximum = largest;
  return norm;
}

// `scratch[0]` comes from the caller, which also reads the last line's scratch values.
KERNEL void solve_lines(long n, const double *restrict a, double *restrict x,
                        double *restrict scratch) {
  for (long line = 0; line < n; line++) {
    for (long i = 1; i < n; i++)
      scratch[i] = a[line * n + i] / (3 + scratch[i - 1]);
    double value = 0;
    for (long i = n - 1; i >= 0; i--)
      x[line * n + i] = value = x[line * n + i] - scratch[i] * value;
  }
}

typedef struct {
  double x, y, z;
} Vector;

KERNEL void update_records(long n, const double *mask, const Vector *source, Vector *target) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      Vector v = source[i * n + j];
      if (mask[i * n + j] > 0) {
        double length = 1 + v.x * v.x + v.y * v.y + v.z * v.z;
        target[i * n + j] = (Vector){v.x / length, v.y / length, v.z / length};
      } else if (v.y < 0)
        target[i * n + j].y = -v.z;
    }
}

KERNEL double walk_backward(long n, double *a) {
  double sum = 0;
  for (long i = 0; i < n; i++)
    for (long j = n - 1; j > 0; j--) {
      a[i * n + j] = 0.5 * a[i * n + j - 1] + a[i * n + j];
      sum += a[i * n + j];
    }
  return sum;
}

KERNEL double call_per_lane(long n, const double *a, double *b) {
  double sum = 0;
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      double x = a[i * n + j] / (2 + a[j]);
      if (x < 0.2)
        x = exp(x);
      sum += b[i * n + j] = x / (3 - x);
    }
  return sum;
}

// In C, an array whose size is a variable is allocated in each iteration.
KERNEL void multiply_blocks(long n, long block_size, const double *a, const double *b, double *c) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      double sums[block_size];
      for (long lane = 0; lane < block_size; lane++)
        sums[lane] = a[i * n + j] + lane;
      for (long k = 0; k < n; k++)
        for (long lane = 1; lane < block_size; lane++)
          sums[lane] += sums[lane - 1] * b[k * n + j];
      c[i * n + j] = sums[block_size - 1];
    }
}

int main(void) {
  EACH(n, 0, 1, 3, 4, 5, 8, 9, 17, 35, 67) {
    size_t count = square(n);
    double *a = new_doubles(count), *b = new_doubles(count), *c = new_doubles(count), maximum;
    double *scratch = new_doubles(extent(n)), *source = new_doubles(3 * count),
           *target = new_doubles(3 * count);
    mix_double(sum_residuals(n, a, b, &maximum));
    mix_double(maximum);
    mix_double(sum_residuals(n, b, b, &maximum));
    show("sum_residuals", n);
    solve_lines(n, a, c, scratch);
    CONSUME(scratch, extent(n));
    mix(c, count * sizeof *c);
    show("solve_lines", n);
    update_records(n, a, (Vector *)source, (Vector *)target);
    CONSUME(target, 3 * count);
    show("update_records", n);
    mix_double(walk_backward(n, c));
    mix_double(call_per_lane(n, a, source));
    CONSUME(source, 3 * count);
    show("walk_backward, call_per_lane", n);
    EACH(block_size, 1, 2, 5) {
      multiply_blocks(n, block_size, a, a, b);
      mix(b, count * sizeof *b);
    }
    CONSUME(a, count), CONSUME(b, count), CONSUME(c, count);
    show("multiply_blocks", n);
  }
}
