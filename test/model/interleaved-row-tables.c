// Two tables of many short rows are merged if both ascend, and never compared in pairs.
// RUN: clang -O0 %s -o %t.reference
// RUN: %clang -O3 -fplugin=%plugin -mllvm -lory-force -mllvm -lory-report %s -o %t
// RUN: %ran_fast %t.reference %t > %t.log
// RUN: FileCheck %s < %t.log
#include <stdio.h>

enum { ROW_COUNT = 1000, COLUMN_COUNT = 8 };

// CHECK-DAG: reverse_rows: 2 x fast version
// CHECK-DAG: reverse_rows: 5 x original code; the fast version needs arrays that do not overlap
__attribute__((noinline)) void reverse_rows(long row_count, long n, unsigned **in, unsigned **out) {
  for (long i = 0; i < row_count; i++)
    for (long j = 0; j < n; j++)
      out[i][j] += 3 * in[i][n - 1 - j];
}

static unsigned storage[2 * ROW_COUNT * COLUMN_COUNT + 1], *even[ROW_COUNT], *odd[ROW_COUNT];

static void interleave_rows(void) {
  for (volatile int i = 0; i < ROW_COUNT; i++)
    even[i] = storage + 2 * i * COLUMN_COUNT, odd[i] = even[i] + COLUMN_COUNT;
}

int main(void) {
  volatile long row_count = ROW_COUNT, n = COLUMN_COUNT;
  for (int i = 0; i < 2 * ROW_COUNT * COLUMN_COUNT; i++)
    storage[i] = i % 89;
  interleave_rows();
  reverse_rows(row_count, n, even, odd);
  reverse_rows(row_count, n, odd, even);
  // One element overlaps, in the first pair of rows, in the last, and between two pairs.
  odd[0]--;
  reverse_rows(row_count, n, even, odd);
  interleave_rows();
  odd[ROW_COUNT - 1]--;
  reverse_rows(row_count, n, even, odd);
  reverse_rows(row_count, n, odd, even);
  interleave_rows();
  odd[500]++;
  reverse_rows(row_count, n, even, odd);
  // The rows are disjoint, but out of order.
  interleave_rows();
  unsigned *first = odd[0];
  odd[0] = odd[7], odd[7] = first;
  reverse_rows(row_count, n, even, odd);
  unsigned hash = 0;
  for (int i = 0; i < 2 * ROW_COUNT * COLUMN_COUNT; i++)
    hash = 31 * hash + storage[i];
  printf("%08x\n", hash);
}
