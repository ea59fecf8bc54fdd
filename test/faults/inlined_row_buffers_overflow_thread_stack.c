// Six inlined 64 KiB buffers with disjoint lifetimes share one stack slot, so the function runs on
// a 256 KiB thread stack.
// FLAGS: -O3 -march=x86-64-v3 -lpthread
// FAST-VERSION: default in run_network
#include <pthread.h>
#include <stdio.h>

enum { MAX_WIDTH = 8192, SIZE = 96 };
double weights[SIZE * SIZE], activations[SIZE * SIZE], hidden[SIZE * SIZE];
static volatile int size = SIZE;

static inline __attribute__((always_inline)) void apply_layer(int n, const double *in,
                                                              double *out) {
  for (int i = 0; i < n; i++) {
    double row[MAX_WIDTH];
    for (int j = 0; j < n; j++) {
      row[j] = 0;
      for (int k = 0; k < n; k++)
        row[j] += in[i * n + k] * weights[k * n + j];
    }
    for (int j = 0; j < n; j++)
      out[i * n + j] = row[j] - row[0] / 2;
  }
}

static void *run_network(void *unused) {
  apply_layer(size, activations, hidden);
  apply_layer(size, hidden, activations);
  apply_layer(size, activations, hidden);
  apply_layer(size, hidden, activations);
  apply_layer(size, activations, hidden);
  apply_layer(size, hidden, activations);
  return unused;
}

int main(void) {
  for (int i = 0; i < SIZE * SIZE; i++)
    weights[i] = i % 7 / 512.0, activations[i] = i % 5;
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 * 1024);
  if (pthread_create(&thread, &attributes, run_network, NULL) || pthread_join(thread, NULL))
    return 1;
  printf("%a\n", activations[SIZE * SIZE - 1]);
  return 0;
}
