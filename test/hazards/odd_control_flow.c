/* Nests contain, or are entered through, a switch with fall-through, a jump into a loop body,
   asm goto and a computed goto: edges that cannot be split or modeled like plain branches. */
// FAST-VERSION: default
// FAST-VERSION: forced in switched after_asm_goto after_computed_goto
#include "check.h"

KERNEL void switched(long n, unsigned *a) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      switch (i - j) {
      case -1:
        a[i * n + j] += 1;
        __attribute__((fallthrough));
      case 0:
        a[i * n + j] *= 3;
        break;
      case 2:
      case 5:
        continue;
      default:
        a[i * n + j] ^= 6;
      }
}

KERNEL void two_entries(long n, int skip, unsigned *a) {
  for (long j = 0; j < n; j++) {
    long i = 0;
    if (j < skip)
      goto middle;
    for (; i < n; i++) {
      a[i * n + j] += 1;
    middle:
      a[i * n + j] *= 3;
    }
  }
}

KERNEL void after_asm_goto(long n, unsigned *a) {
  __asm__ goto("" : : : : nest);
  a[0] += 1;
nest:
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      a[i * n + j] = a[i * n + j] * 3 + 1;
}

KERNEL void after_computed_goto(long n, int which, unsigned *a) {
  static void *const targets[] = {&&first, &&second, &&done};
  goto *targets[which];
first:
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      a[i * n + j] += 5;
second:
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      a[i * n + j] *= 7;
done:;
}

int main(void) {
  EACH(n, SIZES) {
    unsigned *a = new_uints(square(n));
    switched(n, a);
    EACH(skip, 0, 9) two_entries(n, skip, a);
    after_asm_goto(n, a);
    EACH(which, 0, 1, 2) after_computed_goto(n, which, a);
    CONSUME(a, square(n)), show("control", n);
  }
}
