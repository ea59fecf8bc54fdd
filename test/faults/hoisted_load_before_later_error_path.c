// model->rank is not loaded if the error return, in iteration 10, precedes its first use, in
// iteration 20, although the load comes first in the loop body. With a valid model the fast
// version runs.
// FLAGS: -O3 -march=x86-64-v3
// FAST-VERSION: default in filter_frames
#include <stdio.h>
#include <stdlib.h>

struct model {
  int rank;
};

__attribute__((noinline)) int filter_frames(int n, int check_start, int model_start,
                                            const struct model *model, const int *is_ready,
                                            const float *in, const float *basis, float *out) {
  for (int frame = 0; frame < n; frame++) {
    if (frame >= model_start)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < model->rank; k++)
          out[frame * n + j] += in[frame * n + k] * basis[k * n + j];
    if (frame >= check_start) {
      if (!*is_ready)
        return -1;
      for (int j = 0; j < n; j++)
        out[frame * n + j] *= 2;
    }
  }
  return 0;
}

int main(void) {
  volatile int size = 200, check_start = 10, model_start = 20;
  struct model *volatile missing_model = NULL;
  int n = size, is_ready = missing_model != NULL;
  float *in = calloc(n * n, sizeof *in), *basis = calloc(n * n, sizeof *basis),
        *out = calloc(n * n, sizeof *out);
  printf("status %d\n",
         filter_frames(n, check_start, model_start, missing_model, &is_ready, in, basis, out));

  struct model model = {n};
  is_ready = 1;
  for (int i = 0; i < n * n; i++)
    in[i] = i % 7, basis[i] = i % 11;
  int status = filter_frames(n, check_start, model_start, &model, &is_ready, in, basis, out);
  double checksum = 0;
  for (int i = 0; i < n * n; i++)
    checksum += out[i] * (i % 5);
  printf("status %d, checksum %a\n", status, checksum);
  return 0;
}
