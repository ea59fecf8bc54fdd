/* What the C and C++ benchmarks share: inputs, hashing, timing and the command line.

     program                  one run at full size
     program small            one run at each edge size
     program size N REPEATS   the swept extents set to N, and the timed calls repeated

   Each run prints a hash of its results on stdout, and the program ends with `seconds T` on stderr. */
#ifndef BENCH_H
#define BENCH_H
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KERNEL __attribute__((noinline))
#define SUPPORT static __attribute__((unused))

enum {
  MAX_EXTENTS = 6,
  /* In a sweep's shape, an extent that follows the size on the command line. */
  SWEPT = -1,
  /* Inputs are made afresh after this many repeats, before in-place results can degenerate. */
  REPEATS_PER_RUN = 32,
  /* The exit status for a size past the sweep's limit. */
  SIZE_LIMIT_STATUS = 3
};
typedef int Shape[MAX_EXTENTS];
typedef struct {
  Shape shape;
  int limit;
} Sweep;

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
static struct {
  uint64_t hash;
  uint32_t random;
  int repeats;
  double seconds;
} bench = {FNV_BASIS, 1, 1, 0.0};

SUPPORT uint32_t rnd(void) {
  bench.random = bench.random * 1664525u + 1013904223u;
  return bench.random >> 8;
}

SUPPORT double uniform(void) { return rnd() / 16777259.0 - 0.5; }

SUPPORT void *allocate(size_t bytes) {
  void *p = malloc(bytes ? bytes : 1);
  if (!p)
    abort();
  return p;
}

#define DEFINE_RANDOM_ARRAY(name, type, value)                                                     \
  SUPPORT type *name(size_t count) {                                                               \
    type *p = (type *)allocate(sizeof *p * count);                                                 \
    for (size_t i = 0; i < count; i++)                                                             \
      p[i] = value;                                                                                \
    return p;                                                                                      \
  }
DEFINE_RANDOM_ARRAY(random_floats, float, uniform())
DEFINE_RANDOM_ARRAY(random_doubles, double, uniform())
DEFINE_RANDOM_ARRAY(random_uint8s, uint8_t, rnd() >> 16)

SUPPORT void *random_bytes(size_t count) { return random_uint8s(count); }

/* Adds to the run's 64-bit FNV-1a hash. */
SUPPORT void hash_bytes(const void *data, size_t bytes) {
  uint64_t hash = bench.hash;
  for (size_t i = 0; i < bytes; i++)
    hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
  bench.hash = hash;
}

SUPPORT double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec;
}

#define TIMED_CALLS(calls, ...)                                                                    \
  do {                                                                                             \
    double timed_start = now();                                                                    \
    for (long timed_left = (long)(calls) * bench.repeats; timed_left > 0; timed_left--)            \
      __VA_ARGS__;                                                                                 \
    bench.seconds += now() - timed_start;                                                          \
  } while (0)
#define TIMED(...) TIMED_CALLS(1, __VA_ARGS__)

typedef void Run(const int *size);

SUPPORT void run_shape(Run *run, const int *shape, int swept_size, long repeats) {
  Run *volatile opaque_run = run; /* so that the compiler knows no size */
  Shape size;
  for (int i = 0; i < MAX_EXTENTS; i++)
    size[i] = shape[i] == SWEPT ? swept_size : shape[i];
  for (; repeats > 0; repeats -= bench.repeats) {
    bench.repeats = repeats < REPEATS_PER_RUN ? (int)repeats : (int)REPEATS_PER_RUN;
    opaque_run(size);
  }
  printf("%016" PRIx64 "\n", bench.hash);
  bench.hash = FNV_BASIS;
}

/* Starting the OpenMP runtime takes milliseconds, once in a program's life, and is not timed. */
SUPPORT void start_threads(void) {
#ifdef _OPENMP
#pragma omp parallel
  now();
#endif
}

SUPPORT int run_benchmark(int argc, char **argv, Run *run, const int *full, const Shape *small,
                          size_t small_count, const Sweep *sweep) {
  start_threads();
  if (argc == 1) {
    run_shape(run, full, 0, 1);
  } else if (argc == 2 && strcmp(argv[1], "small") == 0) {
    for (size_t i = 0; i < small_count; i++)
      run_shape(run, small[i], 0, 1);
  } else if (argc == 4 && strcmp(argv[1], "size") == 0 && atoi(argv[2]) > 0) {
    if (atoi(argv[2]) > sweep->limit)
      return SIZE_LIMIT_STATUS;
    run_shape(run, sweep->shape, atoi(argv[2]), atol(argv[3]));
  } else {
    fprintf(stderr, "usage: %s [small | size N REPEATS]\n", argv[0]);
    return 2;
  }
  fprintf(stderr, "seconds %.9f\n", bench.seconds);
  return 0;
}

#define BENCHMARK(run, full, small, sweep)                                                         \
  int main(int argc, char **argv) {                                                                \
    return run_benchmark(argc, argv, run, full, small, sizeof small / sizeof *small, &sweep);      \
  }
#endif
