/* Windows whose stride, dilation, group count and channel multiplier are run-time values. */
// FAST-VERSION: forced in convolve filter_channels pool_clamped
// FLAGS: -ffp-contract=off
#include "../hazards/check.h"

typedef struct {
  int size, output_size, taps, padding;
  short stride, dilation;
} Window;

KERNEL void convolve(Window w, int channels, int filters, int groups, const double *input,
                     const double *weights, double *output) {
  int group_channels = channels / groups, group_filters = filters / groups;
  for (int x = 0; x < w.output_size; x++)
    for (int filter = 0; filter < filters; filter++) {
      int first_channel = filter / group_filters * group_channels;
      double sum = 0;
      for (int tap = 0; tap < w.taps; tap++) {
        int column = x * w.stride + tap * w.dilation - w.padding;
        if (column < 0 || column >= w.size)
          continue;
        for (int channel = 0; channel < group_channels; channel++)
          sum += input[column * channels + first_channel + channel] *
                 weights[(filter * w.taps + tap) * group_channels + channel];
      }
      output[x * filters + filter] = sum;
    }
}

KERNEL void filter_channels(Window w, int channels, int multiplier, int filters,
                            const double *input, const double *weights, double *output) {
  for (int x = 0; x < w.output_size; x++)
    for (int channel = 0; channel < channels; channel++)
      for (int copy = 0; copy < multiplier; copy++) {
        double sum = 0;
        for (int tap = 0; tap < w.taps; tap++) {
          int column = x * w.stride + tap * w.dilation - w.padding;
          if (column >= 0 && column < w.size)
            sum += input[column * channels + channel] *
                   weights[tap * filters + channel * multiplier + copy];
        }
        output[x * filters + channel * multiplier + copy] = sum;
      }
}

KERNEL void pool_clamped(Window w, int channels, const double *input, double *output) {
  for (int x = 0; x < w.output_size; x++)
    for (int channel = 0; channel < channels; channel++) {
      double sum = 0;
      for (int tap = 0; tap < w.taps; tap++) {
        int column = x * w.stride + tap;
        sum += input[(column < w.size - 1 ? column : w.size - 1) * channels + channel];
      }
      output[x * channels + channel] = sum;
    }
}

int main(void) {
  EACH(size, 1, 5, 37) EACH(stride, -1, 0, 1, 2, 3) EACH(dilation, 1, 2) EACH(factor, 1, 2) {
    int channels = 18, filters = channels * factor, count = size * filters;
    Window w = {size, stride > 1 ? (size + 1) / stride : size, 3, 1, stride, dilation};
    double *input = new_doubles(count), *weights = new_doubles(3 * channels * filters);
    double *output = new_doubles(count);
    convolve(w, channels, filters, factor, input, weights, output);
    mix(output, count * sizeof *output);
    filter_channels(w, channels, factor, filters, input, weights, output);
    mix(output, count * sizeof *output);
    if (stride >= 0)
      pool_clamped(w, channels, input, output);
    convolve(w, channels, filters, factor, input, weights, input);
    CONSUME(input, count), CONSUME(output, count), free(weights);
    show("stride", stride);
  }
}
