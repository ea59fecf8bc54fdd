/* Records the effects of a reference build in a file, or checks another build against that file.
   For each run the file holds the floating-point exceptions raised, and how each scalar of each
   array was accessed. Several references may record into one file. */
#define _GNU_SOURCE
#include "driver.h"

#include <fcntl.h>
#include <fenv.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Known to FailureKind::from_exit_code. */
enum { EXIT_NEW_LOAD = 10, EXIT_NEW_STORE = 11, EXIT_NEW_EXCEPTION = 12 };
enum { LOAD = 1, STORE = 2 };
enum { EXCEPTIONS = FE_INVALID | FE_DIVBYZERO };
/* The file is sparse. */
enum { FILE_BYTES = 256 << 20 };

typedef struct {
  const Array *array;
  int log2_scalar_bytes;
  u8 *accesses; /* LOAD and STORE, for each scalar of the array's memory */
} Region;

static int is_recording, forbidden_exceptions, region_count, has_traps;
static size_t max_load_gap;
static u8 *file_cursor, *raised_exceptions;
static Region regions[MAX_ARRAYS];
static const Run *monitored_run;

static void report_exception(int signal_number) {
  static const char message[] = "invalid operation or division by zero\n";
  write(STDERR_FILENO, message, sizeof message - 1);
  _exit(EXIT_NEW_EXCEPTION);
}

void open_effects_file(const char *path, int should_record) {
  is_recording = should_record;
  int file = open(path, O_RDWR | O_CREAT, 0644);
  if (file < 0 || ftruncate(file, FILE_BYTES))
    abort();
  int sharing = is_recording ? MAP_SHARED : MAP_PRIVATE;
  file_cursor = mmap(0, FILE_BYTES, PROT_READ | PROT_WRITE, sharing, file, 0);
  if (file_cursor == MAP_FAILED)
    abort();
  madvise(file_cursor, FILE_BYTES, MADV_RANDOM);
  if (!is_recording)
    signal(SIGFPE, report_exception);
}

void start_monitor(const Case *test_case, const Run *run) {
  monitored_run = run, max_load_gap = test_case->max_load_gap, region_count = 0;
  raised_exceptions = file_cursor++;
  for (const Array *array = run->array; array->type; array++) {
    int log2_scalar_bytes = __builtin_ctz(get_scalar_bytes(array));
    regions[region_count++] = (Region){array, log2_scalar_bytes, file_cursor};
    file_cursor += array->bytes >> log2_scalar_bytes;
  }
  feclearexcept(FE_ALL_EXCEPT);
  int should_trap = test_case->enables_traps && !is_recording;
  forbidden_exceptions = should_trap ? EXCEPTIONS & ~*raised_exceptions : 0;
  has_traps = feenableexcept(forbidden_exceptions) != -1;
}

void stop_monitor(void) {
  if (is_recording)
    *raised_exceptions |= fetestexcept(EXCEPTIONS);
  else if (!has_traps && fetestexcept(forbidden_exceptions))
    report_exception(SIGFPE);
  fedisableexcept(EXCEPTIONS);
  region_count = 0;
}

/* Whether a compiler can prove the scalar at `index` dereferenceable: it is part of a global, or
   lies in a short gap between two accessed scalars. */
static int is_dereferenceable(const Region *region, size_t index) {
  size_t count = region->array->bytes >> region->log2_scalar_bytes, start = index, end = index;
  if (region->array->global || region->accesses[index])
    return 1;
  while (start > 0 && !region->accesses[start - 1])
    start--;
  while (end < count && !region->accesses[end])
    end++;
  return start > 0 && end < count && (end - start) << region->log2_scalar_bytes < max_load_gap;
}

static void check_access(const Region *region, size_t index, int kind) {
  if (kind == LOAD && is_dereferenceable(region, index)) {
    region->accesses[index] |= LOAD;
    return;
  }
  const Array *array = region->array;
  long offset = array->memory + (index << region->log2_scalar_bytes) - (char *)array->data;
  fprintf(stderr, "%s at byte %ld of array %ld\n", kind == LOAD ? "load" : "store", offset,
          (long)(array - monitored_run->array));
  _exit(kind == LOAD ? EXIT_NEW_LOAD : EXIT_NEW_STORE);
}

/* Accesses outside the arrays, such as to the stack or to workspace, are ignored. */
static inline void handle_access(const char *address, size_t bytes, int kind) {
  for (const Region *region = regions; bytes && region < regions + region_count; region++) {
    size_t offset = address - region->array->memory;
    if (offset >= region->array->bytes)
      continue;
    size_t last = (MIN(offset + bytes, region->array->bytes) - 1) >> region->log2_scalar_bytes;
    for (size_t index = offset >> region->log2_scalar_bytes; index <= last; index++)
      if (is_recording)
        region->accesses[index] |= kind;
      else if (!(region->accesses[index] & kind))
        check_access(region, index, kind);
    return;
  }
}

/* The callbacks of an instrumented kernel. */
#define DEFINE_CALLBACKS(BYTES)                                                                    \
  void monitor_load##BYTES##_noabort(void *address) { handle_access(address, BYTES, LOAD); }       \
  void monitor_store##BYTES##_noabort(void *address) { handle_access(address, BYTES, STORE); }
DEFINE_CALLBACKS(1)
DEFINE_CALLBACKS(2)
DEFINE_CALLBACKS(4)
DEFINE_CALLBACKS(8)
DEFINE_CALLBACKS(16)

void monitor_loadN_noabort(void *address, size_t bytes) { handle_access(address, bytes, LOAD); }

void monitor_storeN_noabort(void *address, size_t bytes) { handle_access(address, bytes, STORE); }

void *monitor_memset(void *target, int value, size_t bytes) {
  handle_access(target, bytes, STORE);
  return memset(target, value, bytes);
}

void *monitor_memmove(void *target, const void *source, size_t bytes) {
  handle_access(source, bytes, LOAD);
  handle_access(target, bytes, STORE);
  return memmove(target, source, bytes);
}

void *monitor_memcpy(void *target, const void *source, size_t bytes) {
  return monitor_memmove(target, source, bytes);
}

__attribute__((weak)) void __asan_handle_no_return(void) {}
