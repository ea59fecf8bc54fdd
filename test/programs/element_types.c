// Packs, panels, expansion and transposes of elements that are narrow, wide or no numbers.
// FORCED-REMARK: packed
// FLAGS: -ffp-contract=off
// FAST-VERSION: default
// FAST-VERSION: forced in bytes wide pairs pointers flags odd_sums odd_operands extended_sums
#include "matrices.h"

typedef unsigned Pair __attribute__((vector_size(8)));
typedef char *Pointer;
typedef unsigned _BitInt(24) Odd;

#define SOLVE(name, Type, step)                                                                    \
  KERNEL void name(long n, Type a[n][n], Type b[n][n], Type c[n][n]) {                             \
    FOR (i, 0, n)                                                                                  \
      FOR (j, 0, n) {                                                                              \
        Type sum = c[i][j];                                                                        \
        FOR (k, 0, j) {                                                                            \
          Type x = a[j][k], y = b[i][k];                                                           \
          sum = step;                                                                              \
        }                                                                                          \
        b[i][j] = sum;                                                                             \
      }                                                                                            \
  }
SOLVE(bytes, unsigned char, sum * 3 + x * y)
SOLVE(wide, unsigned __int128, sum * 3 + x * y)
SOLVE(pairs, Pair, sum * 3 + x * y)
SOLVE(pointers, Pointer, x < y ? sum : x)

KERNEL void flags(long n, unsigned char a[n][n], unsigned char b[n][n], _Bool c[n][n]) {
  FOR (i, 0, n)
    FOR (j, 0, n) {
      _Bool odd = 0;
      FOR (k, 0, n)
        odd ^= a[i][k] > b[k][j];
      c[i][j] = odd;
    }
}

KERNEL void odd_sums(long n, short a[n][n], short b[n][n], int c[n][n]) {
  FOR (i, 0, n)
    FOR (j, 0, n) {
      Odd sum = 0;
      FOR (k, 0, n)
        sum = sum * (Odd)a[i][k] + (Odd)b[k][j];
      c[i][j] = sum;
    }
}

KERNEL void odd_operands(long n, short a[n][n], short b[n][n], unsigned c[n][n]) {
  FOR (i, 0, n)
    FOR (j, 0, n)
      FOR (k, 0, n)
        c[i][j] += (int)(0.25f * ((_BitInt(24))(a[i][k] * 0.5f) - (_BitInt(24))(b[k][j] * 0.5f)));
}

KERNEL void extended_sums(long n, short a[n][n], short b[n][n], double c[n][n]) {
  FOR (i, 0, n)
    FOR (j, 0, n) {
      long double sum = 0;
      FOR (k, 0, n)
        sum += a[i][k] / 7.0L * b[k][j];
      c[i][j] = sum;
    }
}

int main(void) {
  Kernel *kernels[] = {(Kernel *)bytes,        (Kernel *)wide,         (Kernel *)pairs,
                       (Kernel *)pointers,     (Kernel *)flags,        (Kernel *)odd_sums,
                       (Kernel *)odd_operands, (Kernel *)extended_sums};
  for (int at = 0; at < COUNT(kernels); at++)
    EACH(n, 1, 7, 70) {
      size_t words = square(n) * sizeof(__int128) / sizeof(unsigned);
      unsigned *a = new_uints(words), *b = new_uints(words), *c = new_uints(words);
      kernels[at](n, a, b, c);
      free(a), CONSUME(b, words), CONSUME(c, words), show("kernel", at);
    }
}
