// The spatial covariance of an antenna array: snapshots times their conjugate transpose.
// Style: std::complex under default rules, so each product has a slow path for infinities.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
#include "../support/containers.h"
#include <complex>

using Sample = std::complex<float>;

KERNEL void kernel(std::size_t antennas, const std::vector<Sample> &snapshots,
                   std::vector<Sample> &covariance) {
  const std::size_t count = antennas == 0 ? 0 : snapshots.size() / antennas;
  for (std::size_t p = 0; p < antennas; ++p)
    for (std::size_t q = 0; q < antennas; ++q) {
      Sample sum = 0;
      for (std::size_t t = 0; t < count; ++t)
        sum += snapshots[t * antennas + p] * std::conj(snapshots[t * antennas + q]);
      covariance[p * antennas + q] = sum / float(count + 1);
    }
}

static void run(const int *size) {
  std::vector<Sample> snapshots(size[0] * size[1]), covariance(size[0] * size[0]);
  for (Sample &sample : snapshots)
    sample = {float(uniform()), float(uniform())};
  TIMED(kernel(size[0], snapshots, covariance));
  hash_vector(covariance);
}

static const Shape full = {240, 2000};
static const Shape small[] = {{0, 2}, {1, 1}, {3, 0}, {7, 5}, {53, 71}};
static const Sweep sweep = {{SWEPT, SWEPT}, 1024};
BENCHMARK(run, full, small, sweep)
