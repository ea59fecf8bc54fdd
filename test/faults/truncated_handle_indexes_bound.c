// heights[(uint32_t)handle] is loaded with the truncated handle, whether or not the high bits are
// zero.
// FLAGS: -O3 -march=x86-64-v3
// FAST-VERSION: default in blend_sprite
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// The low 32 bits of handle are the slot index; the high bits are a generation count.
__attribute__((noinline)) void blend_sprite(uint64_t handle, const int *heights, int n,
                                            const float *filter, const float *sprite,
                                            float *canvas) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++)
      canvas[y * n + x] *= 0.5f;
  for (int y = 0; y < heights[(uint32_t)handle]; y++)
    for (int x = 0; x < n; x++)
      for (int k = 0; k < n; k++)
        canvas[y * n + x] += filter[y * n + k] * sprite[k * n + x];
}

int main(void) {
  volatile int size = 200;
  volatile uint64_t handle = UINT64_C(0x1234) << 32 | 2;
  int n = size, heights[4] = {10, 20, 180, 40};
  float *filter = malloc(n * n * sizeof *filter), *sprite = malloc(n * n * sizeof *sprite),
        *canvas = calloc(n * n, sizeof *canvas);
  for (int i = 0; i < n * n; i++)
    filter[i] = i % 7, sprite[i] = i % 251;
  blend_sprite(handle, heights, n, filter, sprite, canvas);
  blend_sprite((uint32_t)handle, heights, n, filter, sprite, canvas);
  double checksum = 0;
  for (int i = 0; i < n * n; i++)
    checksum += canvas[i] * (i % 5);
  printf("%.1f\n", checksum);
  return 0;
}
