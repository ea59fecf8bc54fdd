// Loops that the outer-loop vectorizer must treat with care, or decline.
// OPTIONS: -lory-skip-searches=schedule
// FAST-VERSION: forced in read_previous_row merge_after_loop merge_after_affine_branch stop_writing_early call_intrinsic_in_branch
// FORCED-REMARK: outer-loop-vectorized
#include "../hazards/check.h"

// `rows` is dead after the nest, but each `step` reads the row that the last `j` of the previous one wrote.
KERNEL void read_previous_row(long n, long width, const double *restrict a, double *restrict b) {
  double rows[64][64];
  for (long k = 0; k < width; k++)
    rows[0][k] = k;
  for (long step = 1; step < n; step++)
    for (long j = 0; j < n; j++) {
      double value = a[j];
      for (long k = 0; k < width; k++)
        rows[step][k] = value = value / (3 + rows[step - 1][k]);
      for (long k = width - 1; k >= 0; k--)
        value = value * 0.5 + rows[step][k];
      b[step * n + j] = value;
    }
}

// A serial phase passes a value to a vector phase, in a type whose vectors are not laid out as arrays are.
KERNEL void pass_long_double(long n, const double *restrict a, double *restrict b) {
  long double state = 0;
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      state = state * 0.5L + 1;
      b[i * n + j] += (double)state / (a[i * n + j] + 3);
    }
}

KERNEL void pass_24_bits(long n, const double *restrict a, double *restrict b) {
  unsigned _BitInt(24) state = 1;
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      state = state * state + (unsigned _BitInt(24))(a[i * n + j] * 1000 + 2000);
      b[i * n + j] += (double)state / (a[i * n + j] + 3);
    }
}

// `weight` is equal in all lanes, and each arm stores it under a predicate.
KERNEL void merge_after_loop(long n, long m, const double *restrict a, double *restrict b) {
  for (long j = 0; j < n; j++) {
    double value = a[j];
    for (long k = 0; k < n; k++) {
      double weight;
      if (a[k] > 0) {
        weight = a[k + n];
        for (long l = 0; l < m; l++)
          weight = weight * 0.5 + a[l + k];
      } else {
        weight = 1 / (3 + a[k + 2 * n]);
        b[(k + 1) * n + j] = value;
      }
      value = value * weight * 0.1 + 1;
    }
    b[j] = value;
  }
}

KERNEL void merge_after_affine_branch(long n, long m, const double *restrict a,
                                      double *restrict b) {
  for (long j = 0; j < n; j++) {
    double value = a[j];
    for (long k = 1; k < n; k++) {
      double weight;
      if (a[k] < 0)
        weight = 1 / (3 + a[k + 2 * n]);
      else if (k > m) {
        weight = a[k + n];
        b[k * n + j] = value;
      } else
        weight = a[k + 3 * n] / 7;
      value = value * weight * 0.1 + 1;
    }
    b[j] = value;
  }
}

// The first store to `scratch` is copied out at `j == m - 1`, and later iterations still copy elements in.
KERNEL void stop_writing_early(long n, long m, const double *restrict a, double *restrict b,
                               double *restrict scratch) {
  for (long j = 0; j < n; j++) {
    double value = a[j];
    if (j < m) {
      for (long k = 2; k < n; k++)
        scratch[k] = value / (3 + a[k]);
      for (long k = n - 1; k > 1; k--)
        value = value / 3 + scratch[k];
    }
    for (long k = 2; k < n; k++)
      scratch[k] = value / (3 + scratch[k - 2]);
    for (long k = n - 1; k > 1; k--)
      value = value / 3 + scratch[k];
    b[j] = value;
  }
}

// The callee of `llvm.exp` is an operand, inside a region that is skipped when no lane is active.
KERNEL void call_intrinsic_in_branch(long n, const double *restrict a, double *restrict b) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      double value = a[i * n + j] / 3;
      if (value > 0.2)
        value += __builtin_elementwise_exp(value * 3000) > 1;
      b[i * n + j] = value / 7;
      if (a[j] < -0.5)
        b[i * n + j] = __builtin_elementwise_sqrt(value) > 1;
    }
}

int main(void) {
  EACH(n, 1, 4, 9, 16, 40, 64) {
    size_t count = square(n + 2);
    double *a = new_doubles(count), *b = new_doubles(count);
    read_previous_row(n, n, a, b);
    mix(b, count * sizeof *b);
    show("read_previous_row", n);
    merge_after_loop(n, 5, a, b);
    mix(b, count * sizeof *b);
    show("merge_after_loop", n);
    merge_after_affine_branch(n, 5, a, b);
    mix(b, count * sizeof *b);
    show("merge_after_affine_branch", n);
    EACH(m, 0, 3, 8, 32) {
      double *scratch = new_doubles(extent(n));
      stop_writing_early(n, m, a, b, scratch);
      CONSUME(scratch, extent(n));
      mix(b, count * sizeof *b);
    }
    show("stop_writing_early", n);
    call_intrinsic_in_branch(n, a, b);
    mix(b, count * sizeof *b);
    show("call_intrinsic_in_branch", n);
    pass_long_double(n, a, b);
    pass_24_bits(n, a, b);
    CONSUME(a, count), CONSUME(b, count);
    show("pass_long_double, pass_24_bits", n);
  }
}
