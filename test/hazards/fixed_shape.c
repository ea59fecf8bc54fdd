/* Constant-size arrays whose shape has to be recovered from flat offsets: a plain product,
   a subscript that crosses into the next row, and interleaved struct fields. */
// FAST-VERSION: default
// FAST-VERSION: forced in product crosses_rows fields
#include "check.h"
enum { N = 208 };
struct pixel {
  unsigned short level;
  unsigned char tag;
  unsigned sum[2];
};

KERNEL void product(int n, double (*restrict c)[N], double (*restrict a)[N],
                    double (*restrict b)[N]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      c[i][j] = 0;
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j];
    }
}

KERNEL void crosses_rows(int n, int width, unsigned *a) {
  for (int j = 0; j < width; j++)
    for (int i = 0; i < n; i++)
      a[i * N + j] = a[i * N + j] * 3 + a[i * N + j + 1];
}

KERNEL void fields(int n, struct pixel (*p)[N]) {
  for (int j = 1; j < n; j++)
    for (int i = 1; i < n; i++) {
      p[i][j].sum[0] += p[i - 1][j].sum[1] + p[i][j - 1].level;
      p[i][j].level = p[i][j].sum[0] + p[i - 1][j - 1].tag;
    }
}

int main(void) {
  EACH(n, -1, 0, 1, 2, 33, N - 1, N) {
    double *c = new_doubles(N * N), *a = new_doubles(N * N), *b = new_doubles(N * N);
    product(n, (void *)c, (void *)a, (void *)b);
    CONSUME(c, N * N), free(a), free(b), show("product", n);
    unsigned *u = new_uints(N * N * 3);
    EACH(width, N - 1, N, N + 1, 2 * N) crosses_rows(n, width, u);
    mix(u, N * N * 12), show("crosses_rows", n);
    struct pixel *p = calloc(N * N, sizeof *p);
    for (int i = 0; i < N * N; i++)
      p[i].level = u[i], p[i].tag = u[i] >> 16, p[i].sum[1] = ~u[i];
    fields(n, (void *)p);
    for (int i = 0; i < N * N; i++)
      mix_int(p[i].level), mix_int(p[i].sum[0]);
    free(p), free(u), show("fields", n);
  }
}
