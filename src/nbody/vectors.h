// Vectors and bodies over `lanes`.
#pragma once

#include "core/lanes.h"
#include "nbody/arrays.h"

struct nbody_vector {
  lanes x, y, z;
};

FW_KERNEL_INLINE struct nbody_vector nbody_vector_of(real x, real y, real z) {
  const struct nbody_vector vector = {lanes_of(x), lanes_of(y), lanes_of(z)};
  return vector;
}

// From three rows of an array: of one body in all lanes, or of a body in each.
FW_KERNEL_INLINE struct nbody_vector nbody_spread(const real *from) {
  return nbody_vector_of(from[0], from[NBODY_GROUP], from[2 * NBODY_GROUP]);
}

FW_KERNEL_INLINE struct nbody_vector nbody_load(const real *from) {
  const struct nbody_vector vector = {lanes_load(from), lanes_load(from + NBODY_GROUP),
                                      lanes_load(from + 2 * NBODY_GROUP)};
  return vector;
}

FW_KERNEL_INLINE void nbody_store(real *to, struct nbody_vector vector) {
  lanes_store(to, vector.x, FW_LANES);
  lanes_store(to + NBODY_GROUP, vector.y, FW_LANES);
  lanes_store(to + 2 * NBODY_GROUP, vector.z, FW_LANES);
}

FW_KERNEL_INLINE struct nbody_vector nbody_minus(struct nbody_vector a, struct nbody_vector b) {
  const struct nbody_vector difference = {a.x - b.x, a.y - b.y, a.z - b.z};
  return difference;
}

FW_KERNEL_INLINE struct nbody_vector nbody_add_scaled(struct nbody_vector sum, lanes weight,
                                                      struct nbody_vector term) {
  const struct nbody_vector result = {sum.x + weight * term.x, sum.y + weight * term.y,
                                      sum.z + weight * term.z};
  return result;
}

FW_KERNEL_INLINE lanes nbody_square_plus(struct nbody_vector d, real offset) {
  return offset + d.x * d.x + d.y * d.y + d.z * d.z;
}

struct nbody_point {
  struct nbody_vector position;
  lanes mass;
};

FW_KERNEL_INLINE struct nbody_point nbody_spread_point(const real *from) {
  const struct nbody_point point = {nbody_spread(from), lanes_of(from[NBODY_MASS_ROW * NBODY_GROUP])};
  return point;
}

FW_KERNEL_INLINE struct nbody_point nbody_load_point(const real *from) {
  const struct nbody_point point = {nbody_load(from), lanes_load(from + NBODY_MASS_ROW * NBODY_GROUP)};
  return point;
}

// From the state, which is in double precision.
FW_KERNEL_INLINE struct nbody_point nbody_load_body(const struct nbody_arrays *arrays, int64_t body) {
  const double *from = arrays->position + nbody_at(body, 0, 3);
  const struct nbody_point point = {{lanes_load_doubles(from), lanes_load_doubles(from + NBODY_GROUP),
                                     lanes_load_doubles(from + 2 * NBODY_GROUP)},
                                    lanes_load_doubles(arrays->mass + body)};
  return point;
}

// A position and a velocity, or an acceleration and a jerk.
struct nbody_motion {
  struct nbody_vector value, rate;
};
