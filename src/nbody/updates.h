// What the fixed-step schemes do to a coordinate in each lane, always in double precision.
#pragma once

#include "core/lanes.h"
#include "nbody/exact_sums.h"
#include "nbody/kernels.h"

struct nbody_coordinate {
  double_lanes position, velocity, acceleration, kept;
};

// `at` is a multiple of FW_LANES.
FW_KERNEL_INLINE double_lanes *nbody_lanes_at(double *array, int64_t at) {
  return (double_lanes *)(array + at);
}

FW_KERNEL_INLINE struct nbody_coordinate nbody_load_coordinate(const struct nbody_arrays *arrays,
                                                               int64_t at) {
  const struct nbody_coordinate c = {
      *nbody_lanes_at(arrays->position, at), *nbody_lanes_at(arrays->velocity, at),
      *nbody_lanes_at(arrays->acceleration, at), *nbody_lanes_at(arrays->kept, at)};
  return c;
}

FW_KERNEL_INLINE void nbody_store_coordinate(const struct nbody_arrays *arrays, int64_t at,
                                             struct nbody_coordinate c) {
  *nbody_lanes_at(arrays->position, at) = c.position;
  *nbody_lanes_at(arrays->velocity, at) = c.velocity;
  *nbody_lanes_at(arrays->acceleration, at) = c.acceleration;
  *nbody_lanes_at(arrays->kept, at) = c.kept;
}

FW_KERNEL_INLINE double_lanes nbody_weigh(const double weights[3], struct nbody_coordinate c) {
  return weights[2] * c.kept + weights[1] * c.acceleration + weights[0] * c.velocity;
}

// Returns the trial position. Where a run of steps starts, the step before has had its closing kick.
FW_KERNEL_INLINE double_lanes nbody_take_stage(const struct nbody_stage *stage, bool closes,
                                               struct nbody_coordinate *c) {
  c->velocity += (closes ? stage->closing_kick : 0) * c->acceleration;
  const struct nbody_coordinate before = *c;
  c->position += nbody_weigh(stage->drift, before);
  c->velocity += nbody_weigh(stage->kick, before);
  c->kept = nbody_weigh(stage->keep, before);
  return before.position + nbody_weigh(stage->trial, before);
}

// The same in fewer operations, where `is_lone` is a constant. A scheme of one stage keeps nothing, kicks by
// the acceleration alone, and has its trial where it has drifted.
FW_KERNEL_INLINE double_lanes nbody_take_any_stage(const struct nbody_stage *stage, bool is_lone, bool closes,
                                                   struct nbody_coordinate *c) {
  if (!is_lone)
    return nbody_take_stage(stage, closes, c);
  c->velocity += (closes ? stage->closing_kick : 0) * c->acceleration;
  c->position += stage->drift[0] * c->velocity + stage->drift[1] * c->acceleration;
  c->velocity += stage->kick[1] * c->acceleration;
  return c->position;
}
