// What Hermite's scheme knows of a body's way, whatever the precision of its sums.
#pragma once

#include "nbody/arrays.h"

// A coordinate and its derivatives.
struct nbody_path {
  double position, velocity, acceleration, jerk;
};

FW_INLINE struct nbody_path nbody_load_path(const struct nbody_arrays *arrays, int64_t at) {
  const struct nbody_path path = {arrays->position[at], arrays->velocity[at], arrays->acceleration[at],
                                  arrays->jerk[at]};
  return path;
}

// What prediction needs of a body.
struct __attribute__((aligned(16))) nbody_source {
  struct nbody_path paths[3];
  double mass, last_tick;
};

// Of body `first + lane`, where `first` starts a group.
FW_INLINE struct nbody_source nbody_load_source(const struct nbody_arrays *arrays, int64_t first, int lane) {
  const int64_t at = nbody_at(first, 0, 3) + lane;
  const struct nbody_source source = {{nbody_load_path(arrays, at), nbody_load_path(arrays, at + NBODY_GROUP),
                                       nbody_load_path(arrays, at + 2 * NBODY_GROUP)},
                                      arrays->mass[first + lane],
                                      arrays->last_tick[first + lane]};
  return source;
}

// All arrays that a block step needs from the one before, as a list to copy.
enum { NBODY_HERMITE_ARRAYS = 8, NBODY_STATE_ROWS = 18 };
struct nbody_hermite_state {
  double *arrays[NBODY_HERMITE_ARRAYS];
};

FW_INLINE struct nbody_hermite_state nbody_hermite_state_of(const struct nbody_arrays *arrays) {
  const struct nbody_hermite_state state = {{arrays->mass, arrays->position, arrays->velocity,
                                             arrays->acceleration, arrays->jerk, arrays->leftover,
                                             arrays->last_tick, arrays->step}};
  return state;
}

FW_INLINE int nbody_rows_in_state(int array) {
  return array >= 1 && array <= 5 ? 3 : 1;
}

// Lays those arrays out in NBODY_STATE_ROWS rows of `padded` bodies.
FW_INLINE void nbody_place_state(struct nbody_arrays *arrays, double *memory, int64_t padded) {
  arrays->mass = memory;
  arrays->position = arrays->mass + padded;
  arrays->velocity = arrays->position + 3 * padded;
  arrays->acceleration = arrays->velocity + 3 * padded;
  arrays->jerk = arrays->acceleration + 3 * padded;
  arrays->leftover = arrays->jerk + 3 * padded;
  arrays->last_tick = arrays->leftover + 3 * padded;
  arrays->step = arrays->last_tick + padded;
}
