// Fixed steps of so few bodies that one vector holds them. Each step waits for the one before, so all that
// counts is the length of its chain: the state stays in registers, and pairs meet by turning the lanes.
#pragma once

#include "nbody/pair_laws.h"
#include "nbody/updates.h"

enum { NBODY_MOST_IN_VECTOR = FW_LANES < 8 ? FW_LANES : 8 };

FW_INLINE bool nbody_fits_one_vector(const struct nbody_arrays *arrays) {
  return arrays->count > 1 && arrays->count <= NBODY_MOST_IN_VECTOR && arrays->law.inverse_length == 0 &&
         arrays->law.difference == 0;
}

// Each of `count` bodies in a ring gets the value of the one `places` ahead.
FW_INLINE lanes nbody_turn(lanes value, int places, int count) {
  const lane_bits own = LANES_CONVERT(lanes_indices(), lane_bits), ahead = own + places;
  const lane_bits from = own + ((own < count) & (places - ((ahead >= count) & count)));
#ifdef __clang__
  return lanes_gather((const real *)&value, LANES_CONVERT(from, int_lanes));
#else
  return __builtin_shuffle(value, from);
#endif
}

FW_INLINE struct nbody_vector nbody_way_ahead(struct nbody_vector position, int places, int count) {
  const struct nbody_vector ahead = {nbody_turn(position.x, places, count),
                                     nbody_turn(position.y, places, count),
                                     nbody_turn(position.z, places, count)};
  return nbody_minus(ahead, position);
}

// The strength comes last, so the mass goes with the way.
FW_INLINE struct nbody_vector nbody_add_pull_ahead(struct nbody_vector sum, struct nbody_point bodies,
                                                   lanes strength, int places, int count) {
  const struct nbody_vector d = nbody_way_ahead(bodies.position, places, count);
  const lanes mass = nbody_turn(bodies.mass, places, count);
  return nbody_add_scaled(sum, strength, (struct nbody_vector){mass * d.x, mass * d.y, mass * d.z});
}

FW_INLINE struct nbody_vector nbody_pull_in_ring(struct nbody_force force, struct nbody_point bodies,
                                                 int count) {
  struct nbody_vector sum = nbody_vector_of(0, 0, 0);
  FW_UNROLL
  for (int places = 1; places <= count / 2; places++) {
    const lanes strength = nbody_strength(force, nbody_way_ahead(bodies.position, places, count));
    sum = nbody_add_pull_ahead(sum, bodies, strength, places, count);
    if (2 * places < count)
      sum = nbody_add_pull_ahead(sum, bodies, nbody_turn(strength, count - places, count), count - places,
                                 count);
  }
  return sum;
}

// The last two are constants.
FW_INLINE void nbody_step_ring(const struct nbody_arrays *arrays, const struct nbody_scheme *scheme,
                               int steps, int count, bool is_lone) {
  const struct nbody_force force = nbody_force_of(arrays->law, NBODY_NEWTON);
  const lanes masses = (real)nbody_strength_gain(NBODY_NEWTON) * lanes_load_doubles(arrays->mass);
  struct nbody_coordinate c[3];
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++)
    c[axis] = nbody_load_coordinate(arrays, nbody_at(0, axis, 3));
  for (int passed = 0, index = 0; passed < steps * scheme->stage_count; passed++) {
    const struct nbody_stage *stage = &scheme->stages[is_lone ? 0 : index];
    index = index + 1 < scheme->stage_count ? index + 1 : 0;
    const struct nbody_vector trial = {
        LANES_CONVERT(nbody_take_any_stage(stage, is_lone, passed > 0, &c[0]), lanes),
        LANES_CONVERT(nbody_take_any_stage(stage, is_lone, passed > 0, &c[1]), lanes),
        LANES_CONVERT(nbody_take_any_stage(stage, is_lone, passed > 0, &c[2]), lanes)};
    const struct nbody_vector pull = nbody_pull_in_ring(force, (struct nbody_point){trial, masses}, count);
    c[0].acceleration = LANES_CONVERT(pull.x, double_lanes);
    c[1].acceleration = LANES_CONVERT(pull.y, double_lanes);
    c[2].acceleration = LANES_CONVERT(pull.z, double_lanes);
  }
  const struct nbody_stage closing = nbody_closing_stage(scheme);
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    nbody_take_stage(&closing, true, &c[axis]);
    nbody_store_coordinate(arrays, nbody_at(0, axis, 3), c[axis]);
  }
}

FW_INLINE void nbody_step_ring_of(const struct nbody_arrays *arrays, const struct nbody_scheme *scheme,
                                  int steps, int count) {
  if (count > NBODY_MOST_IN_VECTOR || count != arrays->count)
    return;
  if (scheme->stage_count == 1)
    nbody_step_ring(arrays, scheme, steps, count, true);
  else
    nbody_step_ring(arrays, scheme, steps, count, false);
}

FW_INLINE void nbody_step_one_vector(const struct nbody_arrays *arrays, const struct nbody_scheme *scheme,
                                     int steps) {
  nbody_step_ring_of(arrays, scheme, steps, 2);
  nbody_step_ring_of(arrays, scheme, steps, 3);
  nbody_step_ring_of(arrays, scheme, steps, 4);
  nbody_step_ring_of(arrays, scheme, steps, 5);
  nbody_step_ring_of(arrays, scheme, steps, 6);
  nbody_step_ring_of(arrays, scheme, steps, 7);
  nbody_step_ring_of(arrays, scheme, steps, 8);
}
