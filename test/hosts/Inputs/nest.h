// A nest that Lory always optimizes. HINT stands before its innermost loop.
#define PRODUCT(HINT)                                                                              \
  for (int i = 0; i < n; i++)                                                                      \
    for (int j = 0; j < n; j++)                                                                    \
      HINT for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
#define OPERANDS int n, double *c, const double *a, const double *b
