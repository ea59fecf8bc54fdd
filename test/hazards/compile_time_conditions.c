/* Each statement of a nest has its own parametric or modular guard, so the iteration space
   splits into exponentially many pieces when the guards are turned into loop bounds. */
// FAST-VERSION: default
// FAST-VERSION: forced in margins sieve
#include "check.h"

KERNEL void margins(int n, int p0, int p1, int p2, int p3, int p4, int p5, unsigned (*a)[320]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      if (i > p0 && j < p1)
        a[i][j] += 1;
      if (i < p2 || j > p3)
        a[i][j] *= 3;
      if (i + j != p4)
        a[i][j] ^= 5;
      if (i - j > p5)
        a[i][j] *= 7;
      if (2 * i < j + p0)
        a[i][j] += 9;
      if (i != p1 && j != p2)
        a[i][j] *= 11;
    }
}

KERNEL void sieve(int n, unsigned (*a)[320]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      if (i % 2 == 0)
        a[i][j] += 1;
      if (j % 3 == 1)
        a[i][j] *= 3;
      if ((i + j) % 5 == 2)
        a[i][j] ^= 5;
      if ((i + 2 * j) % 7 == 3)
        a[i][j] *= 7;
    }
}

int main(void) {
  EACH(n, SIZES) {
    unsigned *a = new_uints(320 * 320);
    EACH(p, -5, 0, 40, 400) margins(n, p, n - p, p / 2, 2 * p, p + 9, -p, (void *)a);
    mix(a, 320 * 320 * 4), show("margins", n);
    sieve(n, (void *)a);
    CONSUME(a, 320 * 320), show("sieve", n);
  }
}
