// Prints a hash of the bits of a matrix product. It is both C and C++.
#include <stdio.h>
#include <string.h>

void product(int n, double *c, const double *a, const double *b);

enum { N = 150 };
static double a[N * N], b[N * N], c[N * N];

int main(void) {
  for (int i = 0; i < N * N; i++) {
    a[i] = 1.0 / (1 + i * i % 97);
    b[i] = 0.1 * (i * 7 % 31) - 1.3;
  }
  product(N, c, a, b);
  unsigned long long hash = 0, bits;
  for (int i = 0; i < N * N; i++) {
    memcpy(&bits, &c[i], sizeof bits);
    hash = hash * 1099511628211u + bits;
  }
  printf("%016llx\n", hash);
}
