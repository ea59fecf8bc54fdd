// Each kernel has a fast version. Every assumption holds in one call and is broken in others.
// FORCED-REMARK-NOT: not optimized
// FAST-VERSION: forced in disjoint_arrays disjoint_blocks rows_fit index_does_not_wrap
// FAST-VERSION: forced in counter_does_not_wrap no_error_path cancelled_sum_does_not_wrap
// FAST-VERSION: forced in load_is_reached loops_are_not_empty bounds_stay pointer_is_valid
// FAST-VERSION: forced in divisor_is_positive rows_are_alike errno_is_elsewhere
#include "../hazards/check.h"
#include <errno.h>
#include <math.h>
#include <setjmp.h>

enum { N = 12, ELEMENT_COUNT = 4 * N * N };
typedef unsigned element;
static jmp_buf no_room;

struct matrix {
  int rows, columns;
  element *elements;
};
struct row {
  element *begin, *end;
};

KERNEL void disjoint_arrays(int n, element *a, const element *b) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      a[i * n + j] += b[j * n + i];
}
// Blocks of one matrix interleave without meeting.
KERNEL void disjoint_blocks(int n, long ld, element *a, const element *b) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      a[i * ld + j] += b[j * ld + i];
}
KERNEL void rows_fit(int n, long ld, element *a) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      a[i * ld + j] = a[i * ld + j] * 3 + i;
}
KERNEL void index_does_not_wrap(int n, unsigned start, element *a) {
  for (unsigned j = 0; j < n; j++)
    for (unsigned i = 0; i < n; i++)
      a[(uint8_t)(start + i * n + j)] *= 3 + 2 * i;
}
KERNEL void counter_does_not_wrap(int n, uint8_t from, element *a) {
  for (int j = 0; j < n; j++)
    for (uint8_t i = from; i != 5; i++)
      a[i] = a[i] * 3 + j;
}
KERNEL void no_error_path(int n, long limit, element *a) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      if (i * n + j >= limit)
        mix(a, ELEMENT_COUNT * sizeof *a);
      a[i * n + j] += j;
    }
}
KERNEL void cancelled_sum_does_not_wrap(int n, unsigned long base, element *a) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      if ((long)(base + i) <= (long)(base + j))
        a[i * n + j] = a[i * n + j] * 3 + i;
}
// An error in an early iteration keeps the program from the load of a later one.
KERNEL void load_is_reached(int n, int first, long step, long room, const int *length,
                            element *restrict a) {
  for (int j = 0; j < n; j++) {
    if (j >= first)
      for (int i = 0; i < *length; i++)
        a[i * n + j] = a[i * n + j] * 3 + i;
    if (j * step >= room)
      longjmp(no_room, 1);
  }
}
KERNEL void loops_are_not_empty(int n, int m, element *a) {
  for (int j = 0; j < n; j++) {
    a[j] += 1;
    for (int i = 0; i < m; i++)
      a[i * n + j] *= 3;
  }
}
KERNEL void bounds_stay(const struct matrix *shape, uint8_t *bytes) {
  for (int j = 0; j < shape->columns; j++)
    for (int i = 0; i < shape->rows; i++)
      bytes[i * N + j] /= 2;
}
KERNEL void pointer_is_valid(int n, int skip, const struct matrix *m, uint8_t *bytes) {
  for (int t = 0; t < n; t++) {
    if (skip > t)
      return;
    for (int i = 0; i < m->rows; i++)
      bytes[i] += t + m->elements[i];
  }
}
KERNEL void divisor_is_positive(int n, const struct matrix *m, uint8_t *bytes) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m->rows / m->columns; i++)
      bytes[i * n + j] += i;
}
KERNEL void rows_are_alike(int n, const struct row *rows, const element *b) {
  for (int i = 0; i < n; i++)
    for (long j = 0; j < rows[i].end - rows[i].begin; j++)
      rows[i].begin[j] = rows[i].begin[j] * 3 + b[j * n + i];
}
KERNEL void errno_is_elsewhere(int n, const double *a, double *roots, int *seen, const int *flag) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      roots[i * n + j] = sqrt(a[i * n + j]);
      seen[i * n + j] = *flag;
    }
}

#define TRY(v, call, ...)                                                                          \
  EACH(v, __VA_ARGS__) {                                                                           \
    element *a = new_uints(ELEMENT_COUNT);                                                         \
    call;                                                                                          \
    CONSUME(a, ELEMENT_COUNT), show(#call, v);                                                     \
  }

HELPER void try_bounds(element *a, int inside) {
  struct matrix outside, *shape = inside ? (struct matrix *)a + 1 : &outside;
  shape->rows = shape->columns = N;
  bounds_stay(shape, (uint8_t *)a);
}
HELPER void try_rows(element *a, int step, int longest) {
  struct row rows[N];
  for (int i = 0; i < N; i++) {
    rows[i].begin = a + i * step % (N * N);
    rows[i].end = rows[i].begin + (i == 7 ? longest : N);
  }
  rows_are_alike(N, rows, a + 2 * N * N);
}
HELPER void try_room(element *a, long room) {
  if (!setjmp(no_room))
    load_is_reached(N, 5, 7, room, room > 7 * N ? &(int){N} : NULL, a);
}
HELPER void try_errno(element *a, int is_errno) {
  double *numbers = new_doubles(2 * N * N);
  int other = errno = 0;
  errno_is_elsewhere(N, numbers, numbers + N * N, (int *)a, is_errno ? &errno : &other);
  free(numbers);
}

__attribute__((optnone)) int main(void) {
  TRY(gap, disjoint_arrays(N, a, a + gap), N * N, N * N - 1, 1, 0);
  TRY(gap, disjoint_blocks(N, 3 * N, a + N, a + N + gap), N, -N, N - 1, 1 - N, 2 * N + 1, 3 * N);
  TRY(ld, rows_fit(N, ld, a + 2 * N * N), N, N - 1, 0, -N);
  TRY(start, index_does_not_wrap(N, start, a), 0, 112, 113, -1);
  TRY(from, counter_does_not_wrap(N, from, a), 0, 5, 250);
  TRY(limit, no_error_path(N, limit, a), N * N, N * N - 1, 0);
  TRY(base, cancelled_sum_does_not_wrap(N, base, a), 0, LONG_MAX - 5);
  TRY(room, try_room(a, room), 100, 10);
  TRY(m, loops_are_not_empty(N, m, a), N, 0, -1);
  TRY(inside, try_bounds(a, inside), 0, 1);
  TRY(skip, pointer_is_valid(N, skip, skip ? NULL : &(struct matrix){N, N, a + N}, (uint8_t *)a), 0,
      1);
  TRY(by, divisor_is_positive(by ? N : 0, &(struct matrix){by * N, by}, (uint8_t *)a), 2, -2, 0);
  TRY(step, try_rows(a, step, N), N, 5 * N, N - 1, 6 * N);
  TRY(length, try_rows(a, N, length), N - 1, 0);
  TRY(is_errno, try_errno(a, is_errno), 0, 1);
}
