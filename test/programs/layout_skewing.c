// In-place sweeps of any rank and direction, with boundary loops, run on skewed copies.
// REMARK: time-tiled
// REMARK: skewed
// REMARK-NOT: wavefront
// FAST-VERSION: forced in volume_with_boundaries plane_with_boundaries symmetric mirrored coupled
#include "../hazards/check.h"

#define INTERIOR(i, n) for (long i = 1; i < n - 1; i++)
#define INTERIOR_BACKWARD(i, n) for (long i = n - 2; i > 0; i--)
#define REPEAT(t, steps) for (long t = 0; t < steps; t++)
#define PLANE_KERNEL(name)                                                                         \
  KERNEL void name(long steps, long n, long m, double a[n][m], double b[n][m])

KERNEL void volume_with_boundaries(long steps, long l, long n, long m, double a[l][n][m]) {
  REPEAT(t, steps) {
    INTERIOR(i, l) INTERIOR(j, n) a[i][j][0] = a[i][j][1];
    INTERIOR(j, n) INTERIOR(k, m) a[0][j][k] = a[1][j][k];
    INTERIOR(i, l)
    INTERIOR(j, n)
    INTERIOR(k, m)
    a[i][j][k] = (a[i - 1][j][k] + a[i + 1][j][k] + a[i][j - 1][k] + a[i][j + 1][k] +
                  a[i][j][k - 1] + a[i][j][k + 1]) /
                 6;
  }
}

PLANE_KERNEL(plane_with_boundaries) {
  REPEAT(t, steps) {
    INTERIOR(i, n)
    INTERIOR(j, m) a[i][j] = (b[i][j] + a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]) / 5;
    INTERIOR(i, n) a[i][m - 1] = a[i][m - 2];
    INTERIOR(j, m) a[0][j] = -a[1][j];
  }
}

PLANE_KERNEL(symmetric) {
  REPEAT(t, steps) {
    INTERIOR(i, n) INTERIOR(j, m) a[i][j] = (a[i - 1][j] + a[i][j - 1] + a[i][j]) / 3;
    INTERIOR_BACKWARD(i, n)
    INTERIOR_BACKWARD(j, m) a[i][j] = (a[i + 1][j] + a[i][j + 1] + a[i][j]) / 3;
  }
}

PLANE_KERNEL(mirrored) {
  REPEAT(t, steps)
  INTERIOR(i, n)
  INTERIOR_BACKWARD(j, m) a[i][j] = (a[i - 1][j - 1] + a[i][j + 1] + a[i + 1][j]) / 3;
}

PLANE_KERNEL(coupled) {
  REPEAT(t, steps)
  INTERIOR(i, n) INTERIOR(j, m) {
    a[i][j] = (a[i][j - 1] + b[i - 1][j] + a[i + 1][j]) / 3;
    b[i][j] = (b[i][j - 1] + a[i - 1][j] + b[i][j + 1]) / 3;
  }
}

int main(void) {
  typedef void PlaneKernel(long, long, long, void *, void *);
  PlaneKernel *kernels[] = {(PlaneKernel *)plane_with_boundaries, (PlaneKernel *)symmetric,
                            (PlaneKernel *)mirrored, (PlaneKernel *)coupled};
  EACH(steps, 0, 1, 9) EACH(n, 2, 3, 21, 70) EACH(m, 3, 18, 67) {
    for (int index = 0; index < COUNT(kernels); index++) {
      double *a = new_doubles(n * m), *b = new_doubles(n * m);
      kernels[index](steps, n, m, a, b);
      CONSUME(a, n * m), CONSUME(b, n * m), show("plane", index);
    }
    double *volume = new_doubles(7 * n * m);
    volume_with_boundaries(steps, 7, n, m, (void *)volume);
    CONSUME(volume, 7 * n * m), show("volume", n);
  }
}
