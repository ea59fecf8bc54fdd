// Softened gravitational accelerations between all pairs of bodies.
// Style: a three-float vector with operators, passed by value; range-for that skips the body itself.
// FAST-VERSION: default in kernel
// TRANSFORMATIONS: register-tiled, vectorized
#include "../support/containers.h"
#include <cmath>

struct Vec3 {
  float x, y, z;
};
static Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
static Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
static Vec3 operator*(Vec3 a, float by) { return {a.x * by, a.y * by, a.z * by}; }
static float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

struct Body {
  Vec3 position, acceleration;
  float mass;
};

KERNEL void kernel(std::vector<Body> &bodies, float softening) {
  for (Body &body : bodies) {
    Vec3 sum = {0, 0, 0};
    for (const Body &other : bodies) {
      if (&other == &body)
        continue;
      Vec3 apart = other.position - body.position;
      float square = dot(apart, apart) + softening;
      sum = sum + apart * (other.mass / (square * std::sqrt(square)));
    }
    body.acceleration = sum;
  }
}

static void run(const int *size) {
  std::vector<Body> bodies(size[0]);
  for (Body &body : bodies) {
    body.position = {float(uniform()), float(uniform()), float(uniform())};
    body.mass = 1 + uniform();
  }
  TIMED(kernel(bodies, 0.01f));
  hash_vector(bodies);
}

static const Shape full = {9000};
static const Shape small[] = {{0}, {1}, {2}, {19}, {331}};
static const Sweep sweep = {{SWEPT}, 4096};
BENCHMARK(run, full, small, sweep)
