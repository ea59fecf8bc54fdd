/* Runs one case on guarded arrays of irregular data, and prints a hash of each run.
   Usage: PROGRAM CASE_NUMBER record|check EFFECTS_FILE */
#include "driver.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* What the bits of a run's seed select. */
enum {
  GUARD_AT_END = 1,
  ROWS_REVERSED = 2,
  SMALL_INTEGERS = 4,
  ORDINARY_FLOATS = 8 | 16 | 32,
  POSITIVE_FLOATS = 64,
  DISTINCT_FLOATS = 128 | 256,
};

int selectors[SELECTOR_COUNT], ranks[SELECTOR_COUNT * SELECTOR_COUNT];

static const Case *test_case;
static Run *run;
static jmp_buf failure;
static u64 hash, random_state;

static void hash_word(u64 word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
  hash ^= hash >> 29;
}

static u32 next_random(void) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return random_state >> 32;
}

/* All NaNs hash alike, since their signs and payloads are unspecified. */
static void hash_arrays(void) {
  for (Array *array = run->array; array->type; array++) {
    char *end = array->memory + array->bytes;
    if (array->type == F64)
      for (u64 *bits = (u64 *)array->memory; bits < (u64 *)end; bits++)
        hash_word(*bits << 1 > (u64)0x7ff << 53 ? 0 : *bits);
    else
      for (u32 *bits = (u32 *)array->memory; bits + 1 <= (u32 *)end; bits++)
        hash_word(array->type == F32 && *bits << 1 > 0xffu << 24 ? 0 : *bits);
    for (char *byte = end - array->bytes % 4; byte < end; byte++)
      hash_word(*byte);
  }
}

void count_call(void) { hash_word(1); }

/* A nest may call this in every iteration, so only the first few calls read the arrays. */
void observe(void) {
  count_call();
  if (++run->observation_count <= 3)
    hash_arrays();
}

void fail(void) { longjmp(failure, 1); }

void select_descriptor(int *selector) { *selector = VALID_DESCRIPTOR; }

/* Returns `bytes` that touch an inaccessible page at one end. `array` records the pages between
   the guard pages. */
static void *allocate_guarded(size_t bytes, Array *array) {
  size_t page = sysconf(_SC_PAGESIZE);
  array->bytes = (bytes + page - 1) / page * page;
  char *start = mmap(0, array->bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED ||
      (bytes && mprotect(start + page, array->bytes, PROT_READ | PROT_WRITE)))
    abort();
  array->memory = start + page;
  return run->seed & GUARD_AT_END ? array->memory + array->bytes - bytes : array->memory;
}

static double generate_real(void) {
  static const double special[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, 1e-310};
  if (!test_case->enables_traps && !(run->seed & ORDINARY_FLOATS) && next_random() % 300 == 0)
    return special[next_random() % 6];
  double value = (i32)next_random() / 8589934583.0;
  /* Few distinct values give the zeros and ties that guards test for. */
  if (!(run->seed & DISTINCT_FLOATS))
    value = (int)(value * 16) / 10.0;
  /* Positive data keeps most divisions and square roots valid. */
  return test_case->enables_traps && run->seed & POSITIVE_FLOATS ? fabs(value) + 0.01 : value;
}

/* Matrices get a dominant diagonal, so that factorizations and solves stay finite. */
static void fill_array(Array *array) {
  long width = get_scalar_bytes(array), is_matrix = array->extent[1] && !array->extent[2];
  long diagonal_stride = (array->extent[1] + 1L) * array->lane_count * width;
  char *diagonal = is_matrix ? array->data : NULL;
  for (char *scalar = array->memory; scalar < array->memory + array->bytes; scalar += width) {
    double bias = 0;
    if (scalar == diagonal)
      bias = 4, diagonal += diagonal_stride;
    if (array->type == F64 || array->type == F32) {
      double value = bias ? bias + generate_real() : generate_real();
      if (array->type == F64)
        *(f64 *)scalar = value;
      else
        *(f32 *)scalar = value;
    } else {
      u64 bits = run->seed & SMALL_INTEGERS ? next_random() % 9 : next_random() * 0x100000193u;
      memcpy(scalar, &bits, width);
    }
  }
}

static void set_up_array(Array *array) {
  long element_bytes = get_scalar_bytes(array) * array->lane_count, row_count = array->extent[0];
  if (array->host)
    array->data = (char *)run->array[array->host - 1].data + array->offset * element_bytes;
  else if (array->global)
    array->data = array->memory = array->global, array->bytes = array->count * element_bytes;
  else
    array->data = allocate_guarded(array->count * element_bytes, array);
  fill_array(array);
  void **rows = array->rows = allocate_guarded(row_count * sizeof(void *), &(Array){0});
  for (long row = 0; row < row_count; row++)
    rows[run->seed & ROWS_REVERSED ? row_count - 1 - row : row] =
        (char *)array->data + row * array->extent[1] * element_bytes;
}

static void set_up_descriptors(void) {
  for (int index = 0; index < SELECTOR_COUNT; index++)
    selectors[index] = INT_MAX;
  for (int index = 0; index < SELECTOR_COUNT * SELECTOR_COUNT; index++)
    ranks[index] = VALID_DESCRIPTOR + index % 5;
  size_t count = run->uses_descriptor ? VALID_DESCRIPTOR + 1 : 0;
  run->descriptors = allocate_guarded(count * sizeof(Descriptor), &(Array){0});
  if (!run->uses_descriptor)
    return;
  Descriptor *descriptor = &run->descriptors[VALID_DESCRIPTOR];
  memcpy(descriptor->size, run->size, sizeof run->size);
  for (int index = 0; index < MAX_ARRAYS; index++)
    descriptor->data[index] = run->array[index].data;
}

static void execute_run(void) {
  hash = 0, random_state = run->seed;
  for (Array *array = run->array; array->type; array++)
    set_up_array(array);
  set_up_descriptors();
  start_monitor(test_case, run);
  errno = 0;
  if (setjmp(failure))
    hash_word(2);
  else
    test_case->call(run);
  hash_word(errno);
  stop_monitor();
  hash_arrays();
  for (int index = 0; index < SIZE_COUNT; index++)
    hash_word((run->uses_descriptor ? run->descriptors[VALID_DESCRIPTOR].size : run->size)[index]);
  printf("%016llx\n", (unsigned long long)hash);
  fflush(stdout);
}

int main(int argc, char **argv) {
  if (argc != 4)
    return 2;
  for (test_case = cases; test_case->number != atol(argv[1]); test_case++)
    if (!test_case[1].call)
      return 2;
  open_effects_file(argv[3], !strcmp(argv[2], "record"));
  for (run = test_case->runs; run < test_case->runs + test_case->run_count; run++)
    execute_run();
}
