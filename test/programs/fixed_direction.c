// A nest in which the source's order offers the scheduler a loop that fixes no dimension.
// FAST-VERSION: forced in strided_and_plain
#include "../hazards/check.h"

KERNEL void strided_and_plain(int m, int n, int p, long width, unsigned *a, unsigned *d) {
  for (int i = 2; i < m; i++) {
    for (int k = 1; k < m; k++)
      for (int j = i + 1; j < p; j++) {
        d[(i + 2) * width + j - 2] -= n * a[k * width + j];
        a[2 * i * width + j] = n + a[k * width + i] * a[j * width + k];
      }
    for (int j = 1; j < p; j++) {
      d[(i - 1) * width + j] *= d[j * width + i];
      for (int k = i + 1; k < p; k += 2)
        d[k * width + j] += n;
      d[j * width + i] += d[j * width + i] * i;
    }
  }
}

int main(void) {
  EACH(n, 0, 3, 4, 11) {
    unsigned *a = new_uints(square(2 * n + 3)), *d = new_uints(square(2 * n + 3));
    strided_and_plain(n, 7, n + 1, 2 * n + 3, a, d);
    CONSUME(a, square(2 * n + 3)), CONSUME(d, square(2 * n + 3)), show("nest", n);
  }
}
