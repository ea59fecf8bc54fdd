/* Loops end only for some parameter values (a != test, a variable step). The other values do
   occur, but only when the loop is not reached, so they cannot be assumed away. */
// FAST-VERSION: default
// FAST-VERSION: forced in exact_hit runs_at_least_once pointer_walk
#include "check.h"

KERNEL void exact_hit(int n, int from, unsigned m, unsigned (*a)[320]) {
  for (int i = 0; i < n; i++) {
    a[i][0] += m;
    if (i >= from)
      for (unsigned j = 0; j != m; j += 3)
        a[i][j] = a[i][j] * 3 + 1;
  }
}

KERNEL void variable_step(int n, int m, int step, unsigned (*restrict a)[320],
                          unsigned *restrict y) {
  for (int i = 0; i < n; i++) {
    unsigned s = 1;
    for (int j = 0; j < m; j += step)
      s = s * 3 + a[j][i];
    y[i] = s;
  }
}

KERNEL void runs_at_least_once(int n, int m, unsigned (*a)[320]) {
  int j = 0;
  do {
    int i = 0;
    do
      a[i][j] = a[i][j] * 3 + 1;
    while (++i < n);
  } while (++j < m);
}

KERNEL void pointer_walk(unsigned *begin, unsigned *end, long n) {
  for (long j = 0; j < n; j++)
    for (unsigned *p = begin; p != end; p += 320)
      p[j] = p[j] * 5 + 1;
}

int main(void) {
  EACH(n, SIZES) {
    unsigned *a = new_uints(320 * 320), *y = new_uints(320);
    EACH(m, 0, 3, 300, 1, 299) exact_hit(n, m % 3 ? n : 0, m, (void *)a);
    EACH(step, 0, -1, 1, 7, 400)
    variable_step(n, step > 0 ? 300 : 0, step, (void *)a, y), mix(y, 1280);
    EACH(m, INT_MIN, 0, 1, 290) runs_at_least_once(n, m, (void *)a);
    EACH(rows, 0, 1, 320) pointer_walk(a, a + rows * 320, n);
    CONSUME(a, 320 * 320), free(y), show("termination", n);
  }
}
