// Arrays that are local to different nests still share one stack slot.
// RUN: %clang -O3 -mllvm -lory-force -Werror -Wframe-larger-than=45000 -Rpass=lory -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: %compare %s -lory-force
// RUN: %compare %s -lory-force -fsanitize=address
// CHECK: loop nest optimized
#include "../hazards/check.h"

#define LAYER(in, out)                                                                             \
  for (int i = 0; i < n; i++) {                                                                    \
    double row[4096];                                                                              \
    for (int j = 0; j < n; j++) {                                                                  \
      row[j] = 0;                                                                                  \
      for (int k = 0; k < n; k++)                                                                  \
        row[j] += in[i * n + k] * weights[k * n + j];                                              \
    }                                                                                              \
    for (int j = 0; j < n; j++)                                                                    \
      out[i * n + j] = row[j] - row[0] / 2;                                                        \
  }

KERNEL void run_layers(int n, const double *weights, double *x, double *y) {
  LAYER(x, y) LAYER(y, x) LAYER(x, y) __asm__ volatile("" :: : "memory");
  LAYER(y, x)
}

int main(void) {
  EACH(n, 0, 1, 37) {
    double *weights = new_doubles(square(n));
    double *x = new_doubles(square(n)), *y = new_doubles(square(n));
    run_layers(n, weights, x, y);
    CONSUME(x, square(n)), CONSUME(y, square(n)), free(weights), show("layers", n);
  }
}
