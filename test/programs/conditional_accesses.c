// A load loses its condition only if the nest touches its elements anyway, and a store only if it
// then writes no page that the source merely reads.
// REMARK: vectorized
// FAST-VERSION: default
// FAST-VERSION: forced in live relax
#include "../hazards/check.h"
#include <sys/mman.h>
#include <unistd.h>

KERNEL void live(int n, const uint8_t *now, uint8_t *next) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      int around =
          now[(i - 1) * n + j] + now[(i + 1) * n + j] + now[i * n + j - 1] + now[i * n + j + 1];
      next[i * n + j] = around % 4 == 3 || (around % 4 == 2 && now[i * n + j] % 2);
    }
}

/* The rows of `b` under a zero weight do not exist. */
KERNEL void skip_zeros(int n, const float *weights, const float *b, float *c) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      if (weights[k] != 0)
        for (int j = 0; j < n; j++)
          c[i * n + j] += weights[k] * b[k * n + j];
}

KERNEL void relax(int n, const float *a, const float *b, float *c) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++)
        if (a[i * n + k] + b[k * n + j] < c[i * n + j])
          c[i * n + j] = a[i * n + k] + b[k * n + j];
}

HELPER float *filled(float *elements, size_t count) {
  for (size_t i = 0; i < count; i++)
    elements[i] = 1 + next_random() % 1000 / 7.0f;
  return elements;
}

HELPER float *new_pages(size_t bytes) {
  return mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(void) {
  size_t page = sysconf(_SC_PAGESIZE), per_page = page / sizeof(float);
  EACH(n, 3, 4, 40, 70) {
    size_t element_count = square(n), bytes = element_count * sizeof(float);
    uint8_t *now = (uint8_t *)new_uints(element_count), *next = calloc(element_count, 1);
    live(n, now, next);
    mix(next, element_count), show("live", n);

    float *weights = calloc(n, sizeof(float)), *c = calloc(element_count, sizeof(float));
    float *pages = new_pages(page + bytes), *b = filled(pages + per_page - 2 * n, 2 * n);
    mprotect(pages + per_page, bytes, PROT_NONE);
    skip_zeros(n, filled(weights, 2), b, c);
    mix(c, bytes), show("skip_zeros", n);

    pages = new_pages(page + bytes);
    float *best = filled(pages + per_page - 3, element_count);
    best[0] = best[1] = best[2] = 0;
    best[3] = 1000;
    mprotect(pages, page, PROT_READ);
    relax(n, filled(malloc(bytes), element_count), filled(c, element_count), best);
    mix(best, bytes), show("relax", n);
  }
}
