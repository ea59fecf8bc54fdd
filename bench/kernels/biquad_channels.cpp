// A second-order recursive filter on each channel of a multitrack recording, keeping its state.
// Style: a filter object with an inline step, planar buffers behind a table of channel pointers.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: register-tiled, vectorized
#include "../support/containers.h"

struct Biquad {
  float b0, b1, b2, a1, a2, z1, z2;
  float step(float in) {
    const float out = b0 * in + z1;
    z1 = b1 * in - a1 * out + z2;
    z2 = b2 * in - a2 * out;
    return out;
  }
};

KERNEL void kernel(std::vector<Biquad> &filters, const float *const *inputs, float *const *outputs,
                   int frames) {
  for (std::size_t channel = 0; channel < filters.size(); ++channel) {
    Biquad filter = filters[channel];
    for (int frame = 0; frame < frames; ++frame)
      outputs[channel][frame] = filter.step(inputs[channel][frame]);
    filters[channel] = filter;
  }
}

static void run(const int *size) {
  int blocks = size[0], channels = size[1], frames = size[2];
  auto in = random_vector<float>(channels * frames), out = in;
  std::vector<Biquad> filters;
  std::vector<float *> inputs, outputs;
  for (int channel = 0; channel < channels; ++channel) {
    const float a1 = uniform();
    filters.push_back({0.2f, 0.4f, 0.2f, a1, 0.3f, 0.0f, 0.0f});
    inputs.push_back(in.data() + channel * frames),
        outputs.push_back(out.data() + channel * frames);
  }
  TIMED_CALLS(blocks, kernel(filters, inputs.data(), outputs.data(), frames));
  hash_vector(out), hash_vector(filters);
}

static const Shape full = {500, 64, 2000};
static const Shape small[] = {{1, 0, 3}, {1, 3, 0},   {1, 1, 1},
                              {2, 7, 5}, {2, 19, 37}, {3, 45, 211}};
static const Sweep sweep = {{1, SWEPT, SWEPT}, 4096};
BENCHMARK(run, full, small, sweep)
