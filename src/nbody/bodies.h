// Bodies in the user's units and frame, as a file or a model gives them.
#pragma once

#include "core/arena.h"
#include "core/counts.h"

#include <math.h>
#include <stdbool.h>

struct nbody_body {
  double mass, position[3], velocity[3];
};

static inline double nbody_dot(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline double nbody_distance(const double a[3], const double b[3]) {
  const double d[3] = {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
  return sqrt(nbody_dot(d, d));
}

// All the bodies as one: their mass, at their center of mass.
struct nbody_body nbody_center_of(const struct nbody_body *bodies, int64_t count);

int64_t nbody_count_masses(const struct nbody_body *bodies, int64_t count);
