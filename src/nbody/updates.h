// What the fixed-step schemes do to one coordinate, always in double precision.
#pragma once

#include "core/lanes.h"
#include "nbody/exact_sums.h"
#include "nbody/kernels.h"

struct nbody_coordinate {
  double position, velocity, acceleration, kept;
};

FW_KERNEL_INLINE struct nbody_coordinate nbody_load_coordinate(const struct nbody_arrays *arrays,
                                                               int64_t at) {
  const struct nbody_coordinate c = {arrays->position[at], arrays->velocity[at], arrays->acceleration[at],
                                     arrays->kept[at]};
  return c;
}

FW_KERNEL_INLINE void nbody_store_coordinate(const struct nbody_arrays *arrays, int64_t at,
                                             struct nbody_coordinate c) {
  arrays->position[at] = c.position;
  arrays->velocity[at] = c.velocity;
  arrays->acceleration[at] = c.acceleration;
  arrays->kept[at] = c.kept;
}

FW_KERNEL_INLINE double nbody_weigh(const double weights[3], struct nbody_coordinate c) {
  return weights[2] * c.kept + weights[1] * c.acceleration + weights[0] * c.velocity;
}

// Returns the trial position. Where a run of steps starts, the step before has had its closing kick.
FW_KERNEL_INLINE double nbody_take_stage(const struct nbody_stage *stage, bool closes,
                                         struct nbody_coordinate *c) {
  c->velocity += (closes ? stage->closing_kick : 0) * c->acceleration;
  const struct nbody_coordinate before = *c;
  c->position += nbody_weigh(stage->drift, before);
  c->velocity += nbody_weigh(stage->kick, before);
  c->kept = nbody_weigh(stage->keep, before);
  return before.position + nbody_weigh(stage->trial, before);
}
