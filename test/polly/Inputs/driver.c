// Calls a test's kernel at several sizes on irregular data, and prints a hash of all the bits.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { CELLS = 512, MARGIN = 64 };

void kernel(int64_t n, double *a, double *b, double *c, double x);

// What a kernel calls on its error path.
void report(void) { puts("reported"); }

int main(void) {
  static double arrays[3][CELLS];
  for (int n = 0; n <= 12; n++) {
    uint64_t state = n, hash = 0;
    for (int array = 0; array < 3; array++)
      for (int cell = 0; cell < CELLS; cell++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        arrays[array][cell] = (double)(state >> 11) * 0x1p-53;
      }
    kernel(n, arrays[0] + MARGIN, arrays[1] + MARGIN, arrays[2] + MARGIN, 0.3 + n);
    unsigned char bytes[sizeof arrays];
    memcpy(bytes, arrays, sizeof arrays);
    for (size_t at = 0; at < sizeof bytes; at++)
      hash = (hash ^ bytes[at]) * 1099511628211u;
    printf("%d %016llx\n", n, (unsigned long long)hash);
  }
}
