// Fills that span more than the fields that the nest uses, and moves whose ends prove to be one array.
// FAST-VERSION: default
// FAST-VERSION: forced in move_and_swap
#include "../hazards/check.h"

enum { SIDE = 160 };
typedef struct {
  struct {
    unsigned x, y;
  } at;
  unsigned tag;
} Record;

KERNEL void clear_records(int n, Record (*a)[SIDE], Record (*b)[SIDE]) {
  for (int i = 0; i < n; i++) {
    memset(a[i], 0, sizeof a[i]);
    for (int j = 0; j < n; j++)
      a[i][j].at = b[j][i].at;
  }
}

KERNEL void move_first_row(int n, unsigned **rows, unsigned (*a)[SIDE], unsigned (*b)[SIDE]) {
  unsigned *first = rows[0];
  for (int i = 0; i < n; i++) {
    memmove(rows[i] + 1, first, n * sizeof *first);
    for (int j = 0; j < n; j++)
      a[i][j] += b[j][i];
  }
}

KERNEL void move_and_swap(int steps, int n, unsigned *a, unsigned *b) {
  unsigned *now = a + 1, *other = b;
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      memmove(now + i * SIDE, a + i * SIDE, n * sizeof *a);
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++)
        now[i * SIDE + j] = now[i * SIDE + j] * 3 + other[i * SIDE + j];
    unsigned *swap = now;
    now = other, other = swap;
  }
}

int main(void) {
  enum { WORDS = 3 * SIDE * SIDE };
  EACH(n, 0, 1, 7, 150) {
    unsigned *a = new_uints(WORDS), *b = new_uints(WORDS), *c = new_uints(WORDS), *rows[SIDE];
    for (int i = 0; i < SIDE; i++)
      rows[i] = c + i * SIDE;
    clear_records(n, (void *)a, (void *)b);
    mix(a, WORDS * sizeof *a), show("cleared", n);
    move_first_row(n, rows, (void *)a, (void *)b);
    CONSUME(c, WORDS), show("moved", n);
    move_and_swap(n % 4 + 2, n, b, a);
    CONSUME(a, WORDS), CONSUME(b, WORDS), show("swapped", n);
  }
}
