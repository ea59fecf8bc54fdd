// An accumulator that the original code keeps in an 80-bit x87 register is not rounded to float
// between additions.
// FLAGS: -O3 -m32 -mno-sse -ffreestanding -nostdlib -static
// FAST-VERSION: optional, because a reordered nest would need its accumulators in memory
enum { MAX_SIZE = 512 };
float samples[MAX_SIZE * MAX_SIZE], means[MAX_SIZE];

__attribute__((noinline)) void sum_columns(int n, const float *in, float *out) {
  for (int j = 0; j < n; j++) {
    float sum = 0;
    for (int i = 0; i < n; i++)
      sum += in[i * n + j];
    out[j] = sum;
  }
}

static void invoke_system_call(int number, long first, const void *second, long third) {
  __asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(third) : "memory");
}

void _start(void) {
  enum { SYSTEM_EXIT = 1, SYSTEM_WRITE = 4 };
  volatile int size = MAX_SIZE;
  for (int i = 0; i < MAX_SIZE * MAX_SIZE; i++)
    samples[i] = i * 37 % 1009 / 1009.0f;
  sum_columns(size, samples, means);
  unsigned hash = 0;
  for (unsigned i = 0; i < sizeof means; i++)
    hash = hash * 1000003 + ((unsigned char *)means)[i];
  char text[9];
  for (int i = 0; i < 8; i++)
    text[i] = "0123456789abcdef"[hash >> 4 * i & 15];
  text[8] = '\n';
  invoke_system_call(SYSTEM_WRITE, 1, text, sizeof text);
  invoke_system_call(SYSTEM_EXIT, 0, 0, 0);
}
