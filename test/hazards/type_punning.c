/* One array is accessed at several widths and alignments through char, memcpy, memset and a
   union, so accesses that start at different addresses still depend on each other. */
// FAST-VERSION: optional, because the run-time overlap check fails in every call
#include "check.h"

KERNEL void bytes_and_words(long n, unsigned (*a)[320]) {
  for (long j = 0; j < n; j++)
    for (long i = 1; i < n; i++) {
      ((unsigned char *)a[i - 1])[4 * j + 6] ^= (unsigned char)a[i][j];
      a[i][j] = a[i][j] * 3 + a[i - 1][j];
    }
}

/* Eight-byte accesses every three bytes. */
KERNEL void sliding_window(long n, unsigned char (*a)[1280]) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      uint64_t v;
      memcpy(&v, &a[i + 1][3 * j + 1], sizeof v);
      v = v * 0x9e3779b1u + 1;
      memcpy(&a[i][3 * j], &v, sizeof v);
    }
}

KERNEL void block_moves(long n, long bytes, unsigned (*a)[320]) {
  for (long i = 1; i < n; i++) {
    memmove(a[i], &a[i - 1][1], bytes);
    for (long j = 0; j < n; j++)
      a[i][j] += a[i - 1][j];
    memset(a[i - 1], (int)i, bytes / 2);
  }
}

union element {
  float f;
  unsigned u;
  uint16_t half[2];
};
KERNEL void through_union(long n, union element (*a)[320]) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      a[i][j].f = (float)(i + j) / 3;
      a[i][j].half[0] ^= a[i + 1][j].half[1];
      a[i + 1][j + 1].u += a[i][j].u;
    }
}

int main(void) {
  EACH(n, SIZES) {
    size_t s = (extent(n) + 1) * 320;
    unsigned *a = new_uints(s);
    bytes_and_words(n, (void *)a);
    mix(a, s * 4), show("bytes_and_words", n);
    sliding_window(n, (void *)a);
    mix(a, s * 4), show("sliding_window", n);
    EACH(bytes, 0, 1, 7, 1201, 1276) block_moves(n, bytes, (void *)a);
    mix(a, s * 4), show("block_moves", n);
    through_union(n, (void *)a);
    CONSUME(a, s), show("through_union", n);
  }
}
