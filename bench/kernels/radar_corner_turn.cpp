// A radar's corner turn: tapers complex pulses and stores them by range bin for the Doppler stage.
// Style: std::complex elements in std::span, a multi-channel cube with hand-linearized indices.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: interchanged, register-tiled
#include "../support/containers.h"
#include <complex>
#include <span>

using Sample = std::complex<float>;

KERNEL void kernel(std::size_t channels, std::size_t bins, std::span<const float> taper,
                   std::span<const Sample> by_pulse, std::span<Sample> by_bin) {
  const std::size_t pulses = taper.size();
  for (std::size_t pulse = 0; pulse < pulses; ++pulse)
    for (std::size_t channel = 0; channel < channels; ++channel)
      for (std::size_t bin = 0; bin < bins; ++bin)
        by_bin[(channel * bins + bin) * pulses + pulse] =
            taper[pulse] * by_pulse[(pulse * channels + channel) * bins + bin];
}

static void run(const int *size) {
  int calls = size[0], pulses = size[1], channels = size[2], bins = size[3];
  auto taper = random_vector<float>(pulses, 1.0);
  std::vector<Sample> by_pulse(pulses * channels * bins), by_bin(by_pulse.size());
  for (Sample &sample : by_pulse)
    sample.real(uniform()), sample.imag(uniform());
  TIMED_CALLS(calls, kernel(channels, bins, taper, by_pulse, by_bin));
  hash_vector(by_bin);
}

static const Shape full = {4, 512, 4, 3000};
static const Shape small[] = {
    {1, 0, 2, 3}, {1, 1, 1, 1}, {2, 7, 3, 5}, {1, 33, 2, 19}, {1, 75, 3, 131}};
static const Sweep sweep = {{1, SWEPT, 2, SWEPT}, 2048};
BENCHMARK(run, full, small, sweep)
