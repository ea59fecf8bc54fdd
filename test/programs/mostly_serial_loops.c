// A recurrence that holds most of a body's arithmetic gains nothing from lanes.
// FAST-VERSION: optional, because the scheduler's plan depends on the target
// REMARK-NOT: outer-loop-vectorized
#include "../hazards/check.h"
#include <math.h>

KERNEL double sweep_in_place(long n, double *restrict u, const double *restrict f) {
  double change = 0;
  for (long i = 1; i < n - 1; i++)
    for (long j = 1; j < n - 1; j++) {
      long index = i * n + j;
      double updated =
          0.25 * (u[index - n] + u[index + n] + u[index - 1] + u[index + 1] - f[index]);
      change = fmax(change, fabs(updated - u[index]));
      u[index] = updated;
    }
  return change;
}

int main(void) {
  EACH(n, 0, 3, 7, 65) {
    double *u = new_doubles(square(n)), *f = new_doubles(square(n));
    mix_double(sweep_in_place(n, u, f));
    CONSUME(u, square(n)), CONSUME(f, square(n));
    show("sweep_in_place", n);
  }
}
