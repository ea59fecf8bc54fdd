#include <stdio.h>

enum { N = 40 };
double a[N][N], b[N][N], c[N][N];

void kernel(int n, double alpha) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = c[i][j];
      for (int k = 0; k < n; k++)
        sum += a[i][k] * b[k][j];
      c[i][j] = sum;
    }
  printf("%a\n", c[1][2]);
  for (int i = 1; i < n; i++) {
    double scale = alpha * i;
    for (int j = 0; j < n; j++)
      a[i][j] = a[i - 1][j] + scale * c[j][i];
  }
}

int main(void) {
  for (int i = 0; i < N * N; i++) {
    a[i / N][i % N] = 1.0 / (1 + i * i % 97);
    b[i / N][i % N] = 0.1 * (i * 7 % 31);
  }
  kernel(N - 3, 0.3);
  for (int i = 0; i < N; i++)
    printf("%a %a\n", a[i][i * 7 % N], c[i][i * 3 % N]);
}
