// The fast version is in the section of its function. Code in ram_code runs while .text is
// inaccessible, as during a flash write.
// FLAGS: -O3 -march=x86-64-v3
// FAST-VERSION: default in compute_parity
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { MAX_SIZE = 512, PAGE_SIZE = 4096 };
extern char _start[], __start_ram_code[];
uint32_t sectors[MAX_SIZE * MAX_SIZE], parity[MAX_SIZE];

static inline __attribute__((always_inline)) void protect_text(long protection) {
  uintptr_t begin = (uintptr_t)_start & -PAGE_SIZE, number = SYS_mprotect;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(begin), "S"((uintptr_t)__start_ram_code - begin), "d"(protection)
                   : "rcx", "r11", "memory");
}

__attribute__((noinline, section("ram_code"), aligned(PAGE_SIZE))) void
compute_parity(int sector_count, int word_count) {
  protect_text(PROT_NONE);
  for (int word = 0; word < word_count; word++)
    for (int sector = 0; sector < sector_count; sector++)
      parity[word] ^= sectors[sector * word_count + word];
  protect_text(PROT_READ | PROT_EXEC);
}

int main(void) {
  volatile int size = MAX_SIZE;
  for (uint32_t i = 0; i < MAX_SIZE * MAX_SIZE; i++)
    sectors[i] = i * i * 2654435761u;
  compute_parity(size, size);
  printf("%08x\n", parity[7]);
  return 0;
}
