// The extent of an array with many unrelated bounds is computed at run time. It covers every
// access, so an overlap with the last of the rows is detected.
// RUN: clang -O0 %s -o %t.reference
// RUN: %clang -O3 -fplugin=%plugin -mllvm -lory-force -mllvm -lory-report %s -o %t
// RUN: %ran_fast %t.reference %t > %t.log
// RUN: FileCheck %s < %t.log
// CHECK-DAG: sum_rows: 1 x fast version
// CHECK-DAG: sum_rows: 8 x original code; the fast version needs arrays that do not overlap
#include <stdio.h>

enum { WIDTH = 8, ROW_COUNT = 40, OFFSET_COUNT = 8 };
#define FOR_EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7)
#define PARAMETER(k) , long row##k
#define TERM(k) +in[row##k * width + x]
#define ARGUMENT(k) , rows[k]

__attribute__((noinline)) void sum_rows(long height, long width, int *out,
                                        const int *in FOR_EACH(PARAMETER)) {
  for (long y = 0; y < height; y++)
    for (long x = 0; x < width; x++)
      out[y * width + x] += in[y * width + x] FOR_EACH(TERM);
}

static int data[ROW_COUNT * WIDTH];

int main(void) {
  volatile long height = 4, width = WIDTH;
  for (int i = 0; i < ROW_COUNT * WIDTH; i++)
    data[i] = i % 7;
  for (int overlapping = -1; overlapping < OFFSET_COUNT; overlapping++) {
    long rows[OFFSET_COUNT];
    for (int k = 0; k < OFFSET_COUNT; k++)
      rows[k] = k == overlapping ? 30 : 5 * k % 11;
    sum_rows(height, width, data + 30 * WIDTH, data FOR_EACH(ARGUMENT));
  }
  for (int i = 0; i < ROW_COUNT * WIDTH; i++)
    printf("%d\n", data[i]);
}
