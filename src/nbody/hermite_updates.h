// What Hermite's scheme does to one body, always in double precision.
#pragma once

#include "core/lanes.h"
#include "nbody/exact_sums.h"

// A coordinate and its derivatives.
struct nbody_path {
  double position, velocity, acceleration, jerk;
};

FW_KERNEL_INLINE struct nbody_path nbody_load_path(const struct nbody_arrays *arrays, int64_t at) {
  const struct nbody_path path = {arrays->position[at], arrays->velocity[at], arrays->acceleration[at],
                                  arrays->jerk[at]};
  return path;
}

FW_KERNEL_INLINE double nbody_mean_velocity(struct nbody_path path, double elapsed) {
  return path.velocity + 0.5 * elapsed * (path.acceleration + (1.0 / 3) * elapsed * path.jerk);
}

// A body is told from its neighbours by being exactly where it is itself, so all predict by these two.
FW_KERNEL_INLINE real nbody_predict_position(struct nbody_path path, double elapsed) {
  return (real)(path.position + elapsed * nbody_mean_velocity(path, elapsed));
}

FW_KERNEL_INLINE double nbody_predict_velocity(struct nbody_path path, double elapsed) {
  return path.velocity + elapsed * (path.acceleration + 0.5 * elapsed * path.jerk);
}

// Of the coming block step.
struct nbody_moment {
  double tick, tick_length;
};

FW_KERNEL_INLINE struct nbody_moment nbody_next_moment(const struct nbody_clock *clock) {
  const struct nbody_moment moment = {(double)clock->next_tick, clock->tick_length};
  return moment;
}

FW_KERNEL_INLINE double nbody_elapsed(struct nbody_moment moment, double last_tick) {
  return (moment.tick - last_tick) * moment.tick_length;
}

// What prediction needs of a body.
struct nbody_source {
  struct nbody_path paths[3];
  double mass, last_tick;
};

// Of body `first + lane`, where `first` starts a group.
FW_KERNEL_INLINE struct nbody_source nbody_load_source(const struct nbody_arrays *arrays, int64_t first,
                                                       int lane) {
  const int64_t at = nbody_at(first, 0, 3) + lane;
  const struct nbody_source source = {{nbody_load_path(arrays, at), nbody_load_path(arrays, at + NBODY_GROUP),
                                       nbody_load_path(arrays, at + 2 * NBODY_GROUP)},
                                      arrays->mass[first + lane],
                                      arrays->last_tick[first + lane]};
  return source;
}

// Fills a body's NBODY_HERMITE_ROWS rows.
FW_KERNEL_INLINE void nbody_predict(const struct nbody_source *source, struct nbody_moment moment,
                                    real *rows) {
  const double elapsed = nbody_elapsed(moment, source->last_tick);
  rows[NBODY_MASS_ROW * NBODY_GROUP] = (real)source->mass;
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    rows[axis * NBODY_GROUP] = nbody_predict_position(source->paths[axis], elapsed);
    rows[(NBODY_VELOCITY_ROW + axis) * NBODY_GROUP] =
        (real)nbody_predict_velocity(source->paths[axis], elapsed);
  }
}

// An active body before its correction.
struct nbody_mover {
  int32_t body;
  struct nbody_path paths[3];
  double leftover[3], mass, step;
};

FW_KERNEL_INLINE struct nbody_mover nbody_load_mover(const struct nbody_arrays *arrays, int32_t slot) {
  struct nbody_mover mover;
  mover.body = arrays->queue[slot];
  mover.mass = arrays->mass[mover.body];
  mover.step = arrays->step[mover.body];
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    mover.paths[axis] = nbody_load_path(arrays, nbody_at(mover.body, axis, 3));
    mover.leftover[axis] = arrays->leftover[nbody_at(mover.body, axis, 3)];
  }
  return mover;
}

// Aarseth's criterion, from the squares of the acceleration and its three derivatives. Returns the step in
// ticks, which is 0 where none is short enough. Without the allowance for `noise`, a body whose forces cancel
// would shorten its steps for ever, chasing rounding errors.
FW_KERNEL_INLINE int64_t nbody_choose_step(const struct nbody_clock *clock, int64_t step,
                                           const double squares[4], double noise) {
  const double above = (clock->eta * sqrt(squares[0]) + noise) * sqrt(squares[2]) + clock->eta * squares[1];
  const double below = (sqrt(squares[1] * squares[3]) + squares[2]) * clock->tick_length * clock->tick_length;
  if (step < clock->longest && (clock->next_tick & (2 * step - 1)) == 0 &&
      4 * (double)step * (double)step * below <= above)
    return 2 * step;
  while (step > 0 && !((double)step * (double)step * below <= above))
    step /= 2;
  return step;
}

// Takes the new acceleration and jerk. Returns the body's next step, as nbody_choose_step does.
FW_KERNEL_INLINE int64_t nbody_correct(const struct nbody_arrays *arrays, const struct nbody_clock *clock,
                                       const struct nbody_mover *mover, const double sums[NBODY_MOTION]) {
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    arrays->acceleration[nbody_at(mover->body, axis, 3)] = sums[axis];
    arrays->jerk[nbody_at(mover->body, axis, 3)] = sums[3 + axis];
  }
  if (clock->only_evaluates)
    return NBODY_TICKS;
  const double h = mover->step * clock->tick_length, inverse = 1 / h;
  double squares[4] = {0, 0, 0, 0}, softened_distance_squared = 1;
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    const struct nbody_path old = mover->paths[axis];
    const double a = sums[axis], j = sums[3 + axis], fall = old.acceleration - a;
    // The second and third derivatives at the step's start, times h^2 and h^3.
    const double second = -6 * fall - h * (4 * old.jerk + 2 * j), third = 12 * fall + 6 * h * (old.jerk + j);
    const double shift = h * nbody_mean_velocity(old, h) +
                         (h * h * (second * (1.0 / 24) + third * (1.0 / 120)) + mover->leftover[axis]);
    const double position = old.position + shift;
    const int64_t at = nbody_at(mover->body, axis, 3);
    arrays->position[at] = position;
    // In a close encounter, the last bit of a position is worth more energy than the scheme's own error.
    arrays->leftover[at] = shift - (position - old.position);
    arrays->velocity[at] = nbody_predict_velocity(old, h) + h * (second * (1.0 / 6) + third * (1.0 / 24));
    const double snap = (second + third) * inverse * inverse, crackle = third * inverse * inverse * inverse;
    squares[0] += a * a;
    squares[1] += j * j;
    squares[2] += snap * snap;
    squares[3] += crackle * crackle;
    softened_distance_squared += position * position;
  }
  const double typical_pull = (clock->mass - mover->mass) / softened_distance_squared;
  const int64_t next = nbody_choose_step(clock, (int64_t)mover->step, squares, clock->blur * typical_pull);
  arrays->last_tick[mover->body] = (double)clock->next_tick;
  arrays->step[mover->body] = (double)fw_max(next, 1);
  return next;
}

// For nbody_sort_queue.
FW_KERNEL_INLINE int32_t nbody_entry_of(int32_t body, int64_t step) {
  return body * NBODY_RUNGS + nbody_rung_of(fw_max(step, 1));
}
