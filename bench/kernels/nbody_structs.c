/* All-pairs softened gravitational accelerations.
   Style: small structs, an accessor with assert() bounds checks, scalar accumulators, sqrt(). */
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: register-tiled, vectorized
#include "../support/bench.h"
#include <assert.h>
#include <math.h>

typedef struct {
  double x, y, z, mass;
} Body;
typedef struct {
  double x, y, z;
} Vec3;
typedef struct {
  Body *data;
  int count;
} System;

static inline const Body *body_at(const System *s, int i) {
  assert(i >= 0 && i < s->count);
  return &s->data[i];
}

KERNEL void kernel(const System *s, double softening, Vec3 *accel) {
  for (int i = 0; i < s->count; i++) {
    double ax = 0.0, ay = 0.0, az = 0.0;
    for (int j = 0; j < s->count; j++) {
      const Body *p = body_at(s, i), *q = body_at(s, j);
      double dx = q->x - p->x, dy = q->y - p->y, dz = q->z - p->z;
      double r2 = dx * dx + dy * dy + dz * dz + softening;
      double f = q->mass / (r2 * sqrt(r2));
      ax += f * dx;
      ay += f * dy;
      az += f * dz;
    }
    accel[i] = (Vec3){ax, ay, az};
  }
}

static void run(const int *size) {
  int n = size[0];
  Body *body = allocate(sizeof *body * n);
  Vec3 *accel = random_bytes(sizeof *accel * n);
  for (int i = 0; i < n; i++) {
    body[i].x = uniform();
    body[i].y = uniform();
    body[i].z = uniform();
    body[i].mass = 1.0 + uniform();
  }
  System s = {body, n};
  TIMED(kernel(&s, 1e-4, accel));
  hash_bytes(accel, sizeof *accel * n);
  free(body), free(accel);
}

static const Shape full = {9000};
static const Shape small[] = {{0}, {1}, {2}, {7}, {35}, {137}};
static const Sweep sweep = {{SWEPT}, 4096};
BENCHMARK(run, full, small, sweep)
