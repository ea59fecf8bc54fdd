/* The tables that describe the cases of a generated program. */
#pragma once
#include "kernel.h"

typedef struct {
  int size[SIZE_COUNT];
  u32 seed;
  int uses_descriptor; /* if 0, `descriptors` points to an inaccessible page */
  Array array[MAX_ARRAYS];
  Descriptor *descriptors;
  int observation_count;
} Run;

typedef struct {
  long number;
  void (*call)(Run *);
  Run *runs;
  size_t run_count;
  int enables_traps;
  /* An untouched range shorter than this, between two touched bytes of an array, may be loaded. */
  size_t max_load_gap;
} Case;

/* Ends with an entry whose `call` is null. */
extern const Case cases[];

/* `selectors` are INT_MAX before each run, and the minimum of each column of `ranks` is
   VALID_DESCRIPTOR. So is the low word of HANDLE. */
enum { SELECTOR_COUNT = 24 };
extern int selectors[SELECTOR_COUNT], ranks[SELECTOR_COUNT * SELECTOR_COUNT];
#define HANDLE ((u64)0x1234 << 32 | VALID_DESCRIPTOR)

static inline size_t get_scalar_bytes(const Array *array) {
  static const size_t bytes[] = {0, 8, 4, 8, 4, 4, 2, 1, 1};
  return bytes[array->type];
}

/* monitor.c */
void open_effects_file(const char *path, int should_record);
void start_monitor(const Case *test_case, const Run *run);
void stop_monitor(void);
