/* A bank of fixed-point FIR filters over one 16-bit signal, with rounding and saturation.
   Style: DSP code with advancing pointers and counters that run down to zero. */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: fused, cache-tiled, packed, register-tiled, vectorized
#include "../support/bench.h"

KERNEL void kernel(int bands, int samples, int taps, const int16_t *signal,
                   const int16_t *coefficients, int16_t *out) {
  for (; bands > 0; bands--, coefficients += taps) {
    const int16_t *window = signal;
    for (int left = samples; left > 0; left--, window++) {
      const int16_t *x = window, *h = coefficients;
      int64_t acc = 1 << 14;
      for (int tap = taps; tap > 0; tap--)
        acc += *x++ * *h++;
      acc >>= 15;
      *out++ = acc > INT16_MAX ? INT16_MAX : acc < INT16_MIN ? INT16_MIN : acc;
    }
  }
}

static void run(const int *size) {
  int bands = size[0], samples = size[1], taps = size[2];
  int16_t *signal = random_bytes(2 * (samples + taps)), *out = random_bytes(2 * bands * samples);
  int16_t *coefficients = random_bytes(2 * bands * taps);
  for (int i = 0; i < bands * taps; i++)
    coefficients[i] /= 8;
  TIMED(kernel(bands, samples, taps, signal, coefficients, out));
  hash_bytes(out, 2 * bands * samples);
  free(signal), free(coefficients), free(out);
}

static const Shape full = {64, 120000, 101};
static const Shape small[] = {{0, 3, 2}, {1, 1, 1}, {3, 5, 0}, {5, 9, 7}, {19, 171, 33}};
static const Sweep sweep = {{16, SWEPT, SWEPT}, 4096};
BENCHMARK(run, full, small, sweep)
