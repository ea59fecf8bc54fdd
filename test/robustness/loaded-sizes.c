// A later condition of the size test may need fewer of the loaded sizes than an earlier one.
// RUN: %clang -O3 --target=x86_64-linux-gnu -march=znver5 -Rpass=lory -Rpass-missed=lory -c %s -o %t \
// RUN:   2>&1 | FileCheck %s --implicit-check-not="internal error"
// CHECK: remark: loop nest optimized
static unsigned least(unsigned x, unsigned y) { return x < y ? x : y; }
static unsigned most(unsigned x, unsigned y) { return x > y ? x : y; }
unsigned a[94][56], b[65][57], c[93][57], d[64][57];

void two_passes(const int *size) {
  for (int i = 1; i < 8; i++) {
    for (int j = i - 1; j >= 0; j--)
      d[i][j + 1] =
          least(c[j + 2][i] + a[size[2] - i][j + 1], c[i + 1][j] + b[2 * j + 1][size[2] - i]);
    for (int j = 1; j < size[1]; j++)
      d[j - 1][i + 2] = most(d[j][i + 2] + a[j][i + 1], a[j][i - 1]);
  }
}
