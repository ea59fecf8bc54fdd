// The clamped subscripts name one cell only for sizes at which the narrow counters do not wrap.
// RUN: %clang -O3 -mllvm -lory-force -Rpass=lory -Rpass-missed=lory -c %s -o %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not="internal error"
// CHECK: remark: loop nest
#define MIN(a, b) ((a) < (b) ? (a) : (b))

void filter(int m, int n, int taps, unsigned **in, unsigned **out, signed char **weights) {
  for (unsigned char y = 0; y < m; y++)
    for (unsigned char x = 0; x < n; x++) {
      unsigned sum = 0;
      for (unsigned char u = taps - 1; u-- > 0;)
        for (unsigned char v = taps; v-- > 0;)
          sum += in[MIN(y + u, m - 1)][MIN(x + v, n - 1)] * weights[u][v];
      out[y][x] = sum;
    }
}
