// An exception leaves a nest part-way, from a throw, a bounds check or a callee.
// The handler and the destructors must see exactly the stores and scalars of that moment.
// FAST-VERSION: default
// FAST-VERSION: forced in throws checked caught_inside
#include "check.h"
#include <stdexcept>
#include <vector>

struct Stop {
  long i, j;
};
struct Witness {
  const unsigned *element;
  ~Witness() { mix_int(*element); }
};

KERNEL void throws(long n, long limit, unsigned *a) {
  Witness w{a};
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      if (i + j == limit)
        throw Stop{i, j};
      a[i * n + j] = a[i * n + j] * 3 + 1;
    }
}

KERNEL void checked(long n, std::vector<unsigned> &v) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      v.at(i * n + j) += 7;
}

// It touches no memory of the caller, but it can throw.
KERNEL unsigned filter(unsigned x) {
  if (x % 1021 == 0)
    throw Stop{0, 0};
  return x * 5;
}

KERNEL unsigned caught_inside(long n, unsigned *a) {
  unsigned last = 1;
  try {
    for (long j = 0; j < n; j++)
      for (long i = 0; i < n; i++)
        last = a[i * n + j] = filter(a[i * n + j]);
  } catch (const Stop &) {
    for (long j = 0; j < n; j++)
      for (long i = 0; i < n; i++)
        a[i * n + j] ^= last;
  }
  return last;
}

int main() {
  EACH(n, SIZES) {
    long s = square(n);
    unsigned *a = new_uints(s);
    EACH(limit, -1, 0, n, 2 * n - 2, 2 * n) {
      try {
        throws(n, limit, a);
      } catch (const Stop &e) {
        mix_int(e.i), mix_int(e.j);
      }
    }
    mix(a, s * 4), show("throws", n);
    EACH(length, s, s - 1, s / 2, 0) {
      std::vector<unsigned> v(a, a + length);
      try {
        checked(n, v);
      } catch (const std::out_of_range &) {
        mix_int(1);
      }
      mix(v.data(), length * 4);
    }
    show("checked", n);
    mix_int(caught_inside(n, a));
    CONSUME(a, s), show("caught_inside", n);
  }
}
