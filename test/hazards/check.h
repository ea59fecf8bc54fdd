/* Shared helpers: opaque sizes, reproducible inputs and an FNV-1a hash of the results.
   They are left unoptimized so that only the kernels are transformed. */
#ifndef CHECK_H
#define CHECK_H
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline))
#ifdef __clang__
#define HELPER static __attribute__((noinline, optnone, unused))
#else
#define HELPER static __attribute__((noinline, unused))
#endif
#define COUNT(a) ((int)(sizeof(a) / sizeof((a)[0])))

/* Runs the following statement once for each listed value, read through volatile. */
#define EACH(v, ...)                                                                               \
  for (volatile long v##_list[] = {__VA_ARGS__}, v##_at = 0; v##_at < COUNT(v##_list);             \
       v##_at = v##_at + 1)                                                                        \
    for (long v = v##_list[v##_at], v##_once = 1; v##_once; v##_once = 0)
#define SIZES -3, 0, 1, 2, 7, 33, 65, 301

#define FNV_BASIS 0xcbf29ce484222325u
static uint64_t hash_state = FNV_BASIS;
static uint32_t random_state = 1;

HELPER void mix(const void *p, size_t bytes) {
  for (size_t i = 0; i < bytes; i++)
    hash_state = (hash_state ^ ((const unsigned char *)p)[i]) * 0x100000001b3u;
}
HELPER void mix_int(uint64_t v) { mix(&v, sizeof v); }
HELPER void mix_double(double v) { mix(&v, sizeof v); }

/* Prints the hash of everything mixed in since the previous line. */
HELPER void show(const char *label, long n) {
  printf("%s %ld %016llx\n", label, n, (unsigned long long)hash_state);
  fflush(stdout);
  hash_state = FNV_BASIS;
}

HELPER uint32_t next_random(void) {
  random_state = random_state * 1664525u + 1013904223u;
  return random_state ^ (random_state >> 15);
}
HELPER size_t extent(long n) { return n > 0 ? (size_t)n : 1; }
HELPER size_t square(long n) { return extent(n) * extent(n); }

HELPER unsigned *new_uints(size_t count) {
  unsigned *p = (unsigned *)malloc(count * sizeof *p);
  for (size_t i = 0; i < count; i++)
    p[i] = next_random();
  return p;
}
/* Values in (-1, 1) with full mantissas, so that any reassociation changes the hash. */
HELPER double *new_doubles(size_t count) {
  double *p = (double *)malloc(count * sizeof *p);
  for (size_t i = 0; i < count; i++)
    p[i] = ((int)(next_random() % 2001) - 1000) / 1009.0;
  return p;
}
/* Hashes an array and frees it. */
HELPER void consume(void *p, size_t bytes) {
  mix(p, bytes);
  free(p);
}
#define CONSUME(p, count) consume(p, (count) * sizeof *(p))
#endif
