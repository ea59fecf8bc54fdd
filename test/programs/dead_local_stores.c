// Unswitching leaves a copy of the nest that only fills a local array, which nothing reads.
// FAST-VERSION: forced
#include "../hazards/check.h"

KERNEL void smooth(long rows, long columns, long n, const double *a, double *b) {
  double sums[128];
  for (long i = 1; i < rows - 1; i++) {
    for (long j = 0; j < columns; j++)
      sums[j] = a[(i - 1) * columns + j] + a[(i + 1) * columns + j];
    for (long j = 1; j < n - 1; j++)
      b[i * columns + j] += sums[j - 1] + sums[j + 1];
  }
}

int main(void) {
  EACH(columns, 1, 2, 3, 9, 65) {
    double *a = new_doubles(square(columns)), *b = new_doubles(square(columns));
    smooth(columns, columns, columns, a, b);
    smooth(columns, columns, 2, a, b);
    CONSUME(a, square(columns)), CONSUME(b, square(columns));
    show("smooth", columns);
  }
}
