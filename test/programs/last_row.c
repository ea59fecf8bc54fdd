// The run-time checks read no entry of a row table beyond the last that the loops reach, though
// a narrow counter gives the subscript a remainder.
// FORCED-REMARK: optimized
// FAST-VERSION: forced in upwards
#include "../hazards/check.h"
#include <sys/mman.h>
#include <unistd.h>

KERNEL void upwards(int rows, int columns, double **a, double *sums) {
  for (short j = 0; j < columns; j++)
    for (short i = (rows < j + 4 ? rows : j + 4) - 1; i >= 1; i--)
      sums[j] += a[i][j];
}

/* A table that ends where its page does. */
HELPER double **new_table(long entries) {
  long page = sysconf(_SC_PAGESIZE);
  char *pages = mmap(0, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE))
    abort();
  return (double **)(pages + page) - entries;
}

int main(void) {
  EACH(rows, 3, 21) {
    double **a = new_table(rows), *sums = new_doubles(rows);
    for (long i = 0; i < rows; i++)
      a[i] = new_doubles(rows);
    upwards(rows, rows, a, sums);
    CONSUME(sums, rows), show("sums", rows);
  }
}
