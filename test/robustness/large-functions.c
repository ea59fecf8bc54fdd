// Ten times the usual number of nests, statements, parameters or depth compiles within 2 GiB.
// DEFINE: %{compare} = ulimit -v 2097152 && %compare %s -lory-force
// RUN: (%{compare} -DBODY=MANY_NESTS)
// RUN: (%{compare} -DBODY=MANY_STATEMENTS)
// RUN: (%{compare} -DBODY=MANY_PARAMETERS)
// RUN: (%{compare} -DBODY=DEEP)
#include "../hazards/check.h"

enum { SIDE = 64 };
#define TEN(f, x) f(x##0) f(x##1) f(x##2) f(x##3) f(x##4) f(x##5) f(x##6) f(x##7) f(x##8) f(x##9)
#define THIRTY(f) TEN(f, 1) TEN(f, 2) TEN(f, 3)
#define SQUARE                                                                                     \
  for (long j = 0; j < n; j++)                                                                     \
    for (long i = 0; i < n; i++)

#define NEST(x) SQUARE a[i][j] = a[i][j] * 3 + b[j + x][i];
#define MANY_NESTS THIRTY(NEST)

#define STATEMENTS(x) a[i + x][j] += b[i][j + x], b[i + x][j] ^= a[i][j + x];
#define MANY_STATEMENTS                                                                            \
  SQUARE { THIRTY(STATEMENTS) }

#define PARAMETER(x) const long offset##x = b[0][x] % 8;
#define SHIFTED(x)                                                                                 \
  if (i > offset##x)                                                                               \
    a[i][j + offset##x] += x;
#define MANY_PARAMETERS                                                                            \
  THIRTY(PARAMETER) SQUARE { THIRTY(SHIFTED) }

#define LOOP(x) for (long i##x = 0; i##x < (x % 8 ? one : n); i##x++)
#define COUNTER(x) +i##x
#define DEEP THIRTY(LOOP) a[0 TEN(COUNTER, 1)][0 TEN(COUNTER, 2)] += b[0 TEN(COUNTER, 3)][i16];

KERNEL void large(long n, long one, unsigned (*restrict a)[SIDE], unsigned (*restrict b)[SIDE]) {
  BODY
}

int main(void) {
  EACH(n, 0, 3, 21) {
    unsigned *a = new_uints(SIDE * SIDE), *b = new_uints(SIDE * SIDE);
    large(n, n > 0, (void *)a, (void *)b);
    CONSUME(a, SIDE * SIDE), CONSUME(b, SIDE * SIDE), show("large", n);
  }
}
