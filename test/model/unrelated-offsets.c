// Twelve unrelated row offsets into one array must not multiply isl's disjuncts, whether the array
// is only read or also written. The budget is a tenth of the default.
// RUN: %clang -O3 -fplugin=%plugin -mllvm -lory-print-model -mllvm -lory-max-ops=500000 \
// RUN:   -fno-discard-value-names -S -emit-llvm %s -o /dev/null 2>&1 | FileCheck %s
#define FOR_EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11)
#define PARAMETER(k) , long offset##k
#define TERM(k) +in[(y + offset##k) * columns + x]

// CHECK: model in read_only: 2 loops
void read_only(long rows, long columns, int *out, const int *in FOR_EACH(PARAMETER)) {
  for (long y = 0; y < rows; y++)
    for (long x = 0; x < columns; x++)
      out[y * columns + x] = 0 FOR_EACH(TERM);
}

// CHECK: model in in_place: 2 loops
void in_place(long rows, long columns, int *in FOR_EACH(PARAMETER)) {
  for (long y = 0; y < rows; y++)
    for (long x = 0; x < columns; x++)
      in[y * columns + x] = 0 FOR_EACH(TERM);
}
