// Each kernel is called once at a shape where its plan gains, and twice at one where it would lose.
// REQUIRES: x86_64
// RUN: clang -O0 -ffp-contract=off %s -o %t.reference -lm
// RUN: %clang -O3 -march=x86-64-v3 -ffp-contract=off -fplugin=%plugin -mllvm -lory-report %s -o %t -lm
// RUN: %ran_fast %t.reference %t > %t.log
// RUN: FileCheck %s < %t.log
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline)) void

// At a depth of 1, loading and storing the accumulators takes most of the time.
// CHECK-DAG: shallow_product: 1 x fast version
// CHECK-DAG: shallow_product: 2 x original code; the fast version needs a larger problem
KERNEL shallow_product(int n, int depth, const double *a, const double *b, double *c) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < depth; k++)
      for (int j = 0; j < n; j++)
        c[i * n + j] += a[i * depth + k] * b[k * n + j];
}

// At 7 x 17, most lanes are padding and each packed element has few uses.
// CHECK-DAG: thin_product: 1 x fast version
// CHECK-DAG: thin_product: 2 x original code; the fast version needs a larger problem
KERNEL thin_product(int m, int n, int depth, const unsigned *a, const unsigned *b, unsigned *c) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      unsigned sum = 0;
      for (int k = 0; k < depth; k++)
        sum += a[i * depth + k] * b[j * depth + k];
      c[i * n + j] = sum;
    }
}

// Rows of 4 KiB share cache sets.
// CHECK-DAG: filter_rows: 1 x fast version
// CHECK-DAG: filter_rows: 2 x original code; the fast version needs a larger problem
KERNEL filter_rows(int height, int width, const float *in, float *out) {
  for (int y = 0; y < height; y++) {
    float state = 0;
    for (int x = 0; x < width; x++)
      out[y * width + x] = state = 0.9f * state + in[y * width + x];
  }
}

// CHECK-DAG: transpose: 1 x fast version
// CHECK-DAG: transpose: 2 x original code; the fast version needs a larger problem
KERNEL transpose(int row_count, int column_count, const double *in, double *out) {
  for (int i = 0; i < row_count; i++)
    for (int j = 0; j < column_count; j++)
      out[j * row_count + i] = in[i * column_count + j];
}

// One time step has no reuse.
// CHECK-DAG: relax: 1 x fast version
// CHECK-DAG: relax: 2 x original code; the fast version needs a larger problem
KERNEL relax(int step_count, int n, double *current, double *next) {
  for (int step = 0; step < step_count; step++) {
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++)
        next[y * n + x] = 0.25 * (current[(y - 1) * n + x] + current[y * n + x - 1] +
                                  current[y * n + x + 1] + current[(y + 1) * n + x]);
    double *previous = current;
    current = next, next = previous;
  }
}

// A copy of `scores` for each query of a block would be many times the size of the data.
// CHECK-DAG: attend: 1 x fast version
// CHECK-DAG: attend: 2 x original code; the fast version needs its buffers to be in proportion to its data
KERNEL attend(int query_count, int item_count, int depth, const double *queries,
              const double *items, double *scores, double *out) {
  for (int query = 0; query < query_count; query++) {
    for (int item = 0; item < item_count; item++) {
      scores[item] = 0;
      for (int k = 0; k < depth; k++)
        scores[item] += queries[query * depth + k] * items[k * item_count + item];
    }
    for (int k = 0; k < depth; k++)
      for (int item = 0; item < item_count; item++)
        out[query * depth + k] += scores[item] * items[k * item_count + item];
  }
}

// An expensive body pays for the checks in a small nest.
// CHECK-DAG: sum_forces: 1 x fast version
// CHECK-DAG: sum_forces: 2 x original code; the fast version needs a larger problem
KERNEL sum_forces(int n, const double *x, double *force) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double distance = x[j] - x[i], square = distance * distance + 0.01;
      force[i] += distance / (square * sqrt(square));
    }
}

enum { COUNT = 2000 * 2000 };

static void print_hash(const void *data, size_t word_count) {
  unsigned hash = 0;
  for (size_t i = 0; i < word_count; i++)
    hash = 31 * hash + ((const unsigned *)data)[i];
  printf("%08x\n", hash);
}

int main(void) {
  double *in = malloc(COUNT * sizeof *in), *out = calloc(COUNT, sizeof *out);
  float *samples = malloc(2 * 65536 * sizeof *samples);
  unsigned *words = malloc(3 * 65536 * sizeof *words);
  for (int i = 0; i < COUNT; i++)
    in[i] = i % 1009 / 1009.0;
  for (int i = 0; i < 2 * 65536; i++)
    samples[i] = in[i];
  for (int i = 0; i < 3 * 65536; i++)
    words[i] = i % 97;
  for (volatile int call = 0; call < 3; call++) {
    int gains = call == 0;
    shallow_product(200, gains ? 64 : 1, in, in + 65536, out);
    thin_product(gains ? 96 : 7, gains ? 96 : 17, 300, words, words + 65536, words + 2 * 65536);
    filter_rows(64, gains ? 1000 : 1024, samples, samples + 65536);
    transpose(gains ? 600 : 20000, gains ? 600 : 17, in, out + 65536);
    sum_forces(gains ? 48 : 4, in, out);
    relax(gains ? 4 : 1, 2000 - call, in, out);
    attend(96, gains ? 200 : 20000, 16, in, in + 65536, out + 65536, out);
  }
  print_hash(out, 2 * COUNT);
  print_hash(samples, 2 * 65536);
  print_hash(words, 3 * 65536);
}
