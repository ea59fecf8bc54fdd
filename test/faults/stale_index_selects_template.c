// templates[best[0]] is loaded only after the first nest has stored best[0], which is INT_MAX
// until then.
// FLAGS: -O3 -march=x86-64-v3
// FAST-VERSION: default in apply_best_template
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void apply_best_template(int n, int *best, const int *ranks,
                                                   double *const *templates, const double *in,
                                                   double *out) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      best[i] = ranks[j * n + i] < best[i] ? ranks[j * n + i] : best[i];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        out[i * n + j] += in[i * n + k] * templates[best[0]][k * n + j];
}

int main(void) {
  volatile int size = 200;
  int n = size, *best = malloc(n * sizeof *best), *ranks = malloc(n * n * sizeof *ranks);
  double *in = malloc(n * n * sizeof *in), *out = calloc(n * n, sizeof *out),
         **templates = malloc(4 * sizeof *templates);
  for (int t = 0; t < 4; t++)
    templates[t] = malloc(n * n * sizeof(double));
  for (int i = 0; i < n; i++)
    best[i] = INT_MAX;
  for (int i = 0; i < n * n; i++)
    ranks[i] = 1 + i % 3, in[i] = i % 7;
  for (int i = 0; i < 4 * n * n; i++)
    templates[i % 4][i / 4] = i % 11;
  apply_best_template(n, best, ranks, templates, in, out);
  double checksum = 0;
  for (int i = 0; i < n * n; i++)
    checksum += out[i] * (i % 5);
  printf("%.1f\n", checksum);
  return 0;
}
