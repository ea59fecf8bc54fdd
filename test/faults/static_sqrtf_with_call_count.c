// A static function named sqrtf is not the library function: each of its 262144 calls runs.
// FLAGS: -O3 -march=x86-64-v3 -lm
// FAST-VERSION: optional, because the nest only calls a function with side effects
int printf(const char *, ...);

enum { MAX_SIZE = 512 };
static float energy[MAX_SIZE * MAX_SIZE], amplitude[MAX_SIZE * MAX_SIZE];
static long call_count;

// One Newton step from 1: a coarse approximation.
__attribute__((noinline)) static float sqrtf(float value) {
  call_count++;
  return 0.5f * (1.0f + value);
}

__attribute__((noinline)) void compute_amplitudes(int n, const float *in, float *out) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      out[i * n + j] = sqrtf(in[i * n + j]);
}

int main(void) {
  volatile int size = MAX_SIZE;
  int n = size;
  for (int i = 0; i < n * n; i++)
    energy[i] = i % 17;
  compute_amplitudes(n, energy, amplitude);
  double checksum = 0;
  for (int i = 0; i < n * n; i++)
    checksum += amplitude[i];
  printf("%ld calls, checksum %.3f\n", call_count, checksum);
  return 0;
}
