// A guarded load runs only where its guard holds, even if both neighboring elements are read
// unconditionally. Each element is a whole page, and page 5 is inaccessible.
// FLAGS: -O3 -march=x86-64-v3
// FAST-VERSION: default in broadcast_headers
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

struct page {
  int words[1024];
};

// Even pages are always resident.
__attribute__((noinline)) void broadcast_headers(int page_count, int replica_count,
                                                 const struct page *pages, const int *is_resident,
                                                 int *pinned_headers, int *headers) {
  for (int replica = 0; replica < replica_count; replica++) {
    for (int page = 0; page <= page_count; page += 2)
      pinned_headers[page * replica_count + replica] = pages[page].words[0];
    for (int page = 0; page < page_count; page++)
      if (is_resident[page])
        headers[page * replica_count + replica] = pages[page].words[0];
  }
}

int main(void) {
  volatile int size = 300;
  int n = size, *is_resident = malloc(n * sizeof(int));
  int *pinned_headers = calloc((n + 1) * n, sizeof(int)), *headers = calloc(n * n, sizeof(int));
  struct page *pages = mmap(NULL, (n + 1) * sizeof *pages, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int page = 0; page < n; page++)
    pages[page].words[0] = page, is_resident[page] = page != 5;
  if (mprotect(&pages[5], sizeof *pages, PROT_NONE))
    return 1;
  broadcast_headers(n, n, pages, is_resident, pinned_headers, headers);
  long checksum = 0;
  for (int i = 0; i < n * n; i++)
    checksum += headers[i] + pinned_headers[i];
  printf("%ld\n", checksum);
  return 0;
}
