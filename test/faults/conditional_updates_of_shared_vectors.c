// A conditional update that is kept in a register or a buffer stores only where its predicate held.
// Each kernel loads every element of `c` but never updates columns 5 and N - 1, which lie in a full
// and in a partial tile. A second thread increments those, and no increment may be lost.
// FLAGS: -O3 -march=x86-64-v3 -lpthread
// FAST-VERSION: default in minimize_int32 minimize_uint16 minimize_float exchange_int32
#include "../hazards/check.h"
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { N = 139, ROUND_COUNT = 100, LARGE = 20000 };
static const int owned_columns[] = {5, N - 1};
static atomic_int round_count;

#define FOR(i, to) for (long i = 0; i < to; i++)
#define DEFINE_CASE(name, T, UPDATE)                                                               \
  T name##_a[N][N], name##_b[N][N], name##_c[N][N];                                                \
  KERNEL void name(long n, T a[][N], T b[][N], T c[][N]) {                                         \
    FOR (i, n)                                                                                     \
      FOR (j, n)                                                                                   \
        FOR (k, n) {                                                                               \
          T sum = a[i][k] + b[k][j];                                                               \
          UPDATE;                                                                                  \
        }                                                                                          \
  }                                                                                                \
  HELPER void *increment_##name(void *unused) {                                                    \
    for (; round_count < ROUND_COUNT; round_count++, usleep(100))                                  \
      FOR (i, N)                                                                                   \
        FOR (column, 2)                                                                            \
          name##_c[i][owned_columns[column]]++;                                                    \
    return unused;                                                                                 \
  }                                                                                                \
  HELPER void run_##name(void) {                                                                   \
    FOR (i, N)                                                                                     \
      FOR (j, N)                                                                                   \
        name##_a[i][j] = next_random() % 500, name##_b[i][j] = next_random() % 500;                \
    FOR (i, N)                                                                                     \
      FOR (column, 2)                                                                              \
        name##_b[i][owned_columns[column]] = LARGE;                                                \
    pthread_t thread;                                                                              \
    round_count = 0;                                                                               \
    pthread_create(&thread, NULL, increment_##name, NULL);                                         \
    do {                                                                                           \
      FOR (i, N)                                                                                   \
        FOR (j, N - 1)                                                                             \
          if (j != owned_columns[0])                                                               \
            name##_c[i][j] = (i * j) % 200;                                                        \
      name(N - round_count / LARGE, name##_a, name##_b, name##_c);                                 \
    } while (round_count < ROUND_COUNT);                                                           \
    pthread_join(thread, NULL);                                                                    \
    mix(name##_c, sizeof name##_c), show(#name, N);                                                \
  }

DEFINE_CASE(minimize_int32, int32_t, if (sum < c[i][j]) c[i][j] = sum)
DEFINE_CASE(minimize_uint16, uint16_t, if (c[i][j] > sum) c[i][j] = sum)
DEFINE_CASE(minimize_float, float, if (sum < c[i][j]) c[i][j] = sum)
// The element may return to its initial value.
DEFINE_CASE(exchange_int32, int32_t, if (sum < c[i][j] + 40) c[i][j] = sum ^ 1)

int main(void) {
  run_minimize_int32();
  run_minimize_uint16();
  run_minimize_float();
  run_exchange_int32();
}
