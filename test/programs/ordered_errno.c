/* Calls that set errno to different values keep their order, while the rest runs in vectors. */
// FAST-VERSION: forced in take_logarithms mix_calls call_conditionally call_with_invariant
#include "../hazards/check.h"
#include <errno.h>
#include <math.h>

#define RATIONAL(x) (((x) * (x) + 0.5) / ((x) * (x) * 0.25 + 1.5) / ((x) * (x) + 3))
#define KERNEL_WITH_BODY(name, ...)                                                                \
  KERNEL void name(int n, const double *a, const double *b, double *c) {                           \
    for (int i = 0; i < n; i++)                                                                    \
      for (int j = 0; j < n; j++) {                                                                \
        double x = a[i * n + j], y = b[i * n + j], result = RATIONAL(y);                           \
        __VA_ARGS__;                                                                               \
        c[i * n + j] = isfinite(result) ? result : 0;                                              \
      }                                                                                            \
  }

KERNEL_WITH_BODY(take_logarithms, result += log(x))
KERNEL_WITH_BODY(mix_calls, result += sqrt(x); result *= pow(y, -1.5); result -= exp(x))
KERNEL_WITH_BODY(call_conditionally, if (y < 1) result += log(x); result += log(y))
KERNEL_WITH_BODY(call_with_invariant, result += log(x); result += log(b[i]); result += log(y))

typedef void Kernel(int, const double *, const double *, double *);

/* Zeros cause range errors and negative operands domain errors, a few elements apart. */
HELPER void run_with_errors(Kernel *kernel, long n, int error_count) {
  double *a = new_doubles(square(n)), *b = new_doubles(square(n)), *c = new_doubles(square(n));
  for (size_t i = 0; i < square(n); i++)
    a[i] = fabs(a[i]) + 0.5, b[i] = fabs(b[i]) + 0.5;
  size_t first = next_random() % square(n);
  for (int error = 0; error < error_count; error++) {
    size_t index = (first + next_random() % 4) % square(n);
    (next_random() % 2 ? a : b)[index] = next_random() % 2 ? 0 : -1;
    if (next_random() % 4 == 0)
      b[extent(n) - 1] = next_random() % 2 ? 0 : -1;
  }
  errno = EINVAL;
  kernel(n, a, b, c);
  mix_int(errno), free(a), free(b), CONSUME(c, square(n));
}

int main(void) {
  Kernel *kernels[] = {take_logarithms, mix_calls, call_conditionally, call_with_invariant};
  EACH(n, 0, 1, 7, 8, 32, 37) for (int index = 0; index < COUNT(kernels); index++) {
    for (int run = 0; run < 200; run++)
      run_with_errors(kernels[index], n, run % 5);
    show("errno", n * 10 + index);
  }
}
