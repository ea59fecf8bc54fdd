// A hoisted load executes only after the checks that make it safe. Each kernel is called once with
// arguments for which its fast version runs, and once with arguments for which a load that is
// hoisted too early would fault.
// RUN: clang -O0 %s -o %t.reference
// RUN: %clang -O3 -fplugin=%plugin -mllvm -lory-force -mllvm -lory-report %s -o %t
// RUN: %ran_fast %t.reference %t > %t.log
// RUN: FileCheck %s < %t.log
#include <limits.h>
#include <stdint.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))
enum { SIZE = 24 };
struct model {
  int rank;
};

// CHECK-DAG: lory: store_changes_index: 1 x fast version
NOINLINE void store_changes_index(int n, int *scores, const int *index, const int *ranks,
                                  float *out) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      scores[i * n + j] = (i + j) % 2;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < ranks[*index]; j++)
      out[i * n + j] += i - j;
}

// CHECK-DAG: lory: store_changes_guard: 1 x fast version
NOINLINE void store_changes_guard(int n, int *flags, const int *is_enabled,
                                  const struct model *model, float *out) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++)
      flags[i * n + j] = j < 0 || i * j == 1;
    if (*is_enabled > 0)
      for (int j = 0; j < model->rank; j++)
        out[i * n + j] += j;
  }
}

// CHECK-DAG: lory: row_store_changes_index: 1 x fast version
NOINLINE void row_store_changes_index(int n, int **rows, const int *index, const int *ranks,
                                      float *out) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      rows[i][j] = (i + j) % 2;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < ranks[*index]; j++)
      out[i * n + j] += i + j;
}

// CHECK-DAG: lory: truncated_index: 1 x fast version
NOINLINE void truncated_index(int n, uint64_t handle, const int *ranks, int *out) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      out[i * n + j] += j;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < ranks[(uint32_t)handle]; j++)
      out[i * n + j] *= 3;
}

NOINLINE void reset_model(const struct model **slot, const struct model *model) { *slot = model; }

// CHECK-DAG: lory: call_changes_pointer: 1 x fast version
NOINLINE void call_changes_pointer(int n, const struct model **slot, const struct model *model,
                                   char *out) {
  const struct model *previous = *slot;
  reset_model(slot, model);
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < (*slot)->rank; j++)
      out[i * n + j] += i;
    if (previous == model)
      out[i * n] = 1;
  }
}

static int scores[SIZE * SIZE], *rows[SIZE];
static float floats[SIZE * SIZE];
static char bytes[SIZE * SIZE];

int main(void) {
  volatile int size = SIZE;
  volatile uint64_t handle = 1;
  int n = size, index = 1, ranks[] = {5, 7};
  const struct model model = {9}, *slot = &model, *volatile missing_model = NULL;
  for (int i = 0; i < n; i++)
    rows[i] = scores + i * n;

  store_changes_index(n, scores, &index, ranks, floats);
  scores[30] = INT_MAX;
  store_changes_index(n, scores, &scores[30], ranks, floats);

  store_changes_guard(n, scores, &index, &model, floats);
  scores[3] = 1;
  store_changes_guard(n, scores, &scores[3], missing_model, floats);

  row_store_changes_index(n, rows, &index, ranks, floats);
  scores[100] = INT_MAX;
  row_store_changes_index(n, rows, &scores[100], ranks, floats);

  truncated_index(n, handle, ranks, scores);
  truncated_index(n, handle | UINT64_C(0x1234) << 32, ranks, scores);

  call_changes_pointer(n, &slot, &model, bytes);
  slot = missing_model;
  call_changes_pointer(n, &slot, &model, bytes);

  for (int i = 0; i < n * n; i++)
    printf("%d %a %d\n", scores[i], floats[i], bytes[i]);
}
