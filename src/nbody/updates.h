// What the integrators do to one body, always in double precision.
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

// The bodies that are not active all have longer steps than those that are, so only these need be asked
// for the shortest.
FW_KERNEL_INLINE void nbody_move_clock(struct nbody_clock *clock) {
  clock->summed = clock->active;
  if (!nbody_is_running(clock))
    return;
  clock->steps_left--;
  if (clock->only_evaluates)
    return;
  clock->tick += clock->shortest;
  clock->shortest = NBODY_TICKS;
}

// How far a body has moved `elapsed` later, along one axis, and its velocity then.
FW_KERNEL_INLINE void nbody_extrapolate(const struct nbody_arrays *arrays, int64_t at, double elapsed,
                                        double *shift, double *velocity) {
  const double v = arrays->velocity[at], a = arrays->acceleration[at], j = arrays->jerk[at];
  *shift = elapsed * (v + 0.5 * elapsed * (a + (1.0 / 3) * elapsed * j));
  *velocity = v + elapsed * (a + 0.5 * elapsed * j);
}

// The moment of the next block step.
struct nbody_moment {
  double tick, tick_length;
  bool takes_all;
};

FW_KERNEL_INLINE struct nbody_moment nbody_next_moment(const struct nbody_clock *clock) {
  const struct nbody_moment moment = {(double)(clock->tick + clock->shortest),
                                      clock->only_evaluates ? 0 : clock->tick_length, clock->only_evaluates};
  return moment;
}

FW_KERNEL_INLINE bool nbody_is_due(const struct nbody_arrays *arrays, struct nbody_moment moment,
                                   int64_t body) {
  return moment.takes_all | (arrays->last_tick[body] + arrays->step[body] == moment.tick);
}

// Of body `first + lane`, where `first` starts a group.
FW_KERNEL_INLINE void nbody_predict(const struct nbody_arrays *arrays, struct nbody_moment moment,
                                    int64_t first, int lane) {
  const double elapsed = (moment.tick - arrays->last_tick[first + lane]) * moment.tick_length;
  double position[3], velocity[3];
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    const int64_t at = nbody_at(first, axis, 3) + lane;
    nbody_extrapolate(arrays, at, elapsed, &position[axis], &velocity[axis]);
    position[axis] += arrays->position[at];
  }
  real *source = (real *)arrays->sources + nbody_at(first, 0, NBODY_HERMITE_ROWS) + lane;
  source[NBODY_MASS_ROW * NBODY_GROUP] = (real)arrays->mass[first + lane];
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    source[axis * NBODY_GROUP] = (real)position[axis];
    source[(NBODY_VELOCITY_ROW + axis) * NBODY_GROUP] = (real)velocity[axis];
  }
}

FW_KERNEL_INLINE struct nbody_report nbody_take_report(const struct nbody_arrays *arrays, int32_t slot) {
  struct nbody_report report;
  report.body = arrays->active[slot];
  FW_UNROLL
  for (int i = 0; i < 6; i++)
    report.sums[i] = nbody_take_sum(nbody_sum_of(arrays->sums, slot, i, 6), 6);
  return report;
}

// Aarseth's criterion, from the squares of the acceleration and its three derivatives. Returns the step in
// ticks, which is 0 where none is short enough. Without the allowance for `noise`, a body whose forces cancel
// would shorten its steps for ever, chasing rounding errors.
FW_KERNEL_INLINE int64_t nbody_choose_step(const struct nbody_clock *clock, int64_t step,
                                           const double squares[4], double noise) {
  const double above = (clock->eta * sqrt(squares[0]) + noise) * sqrt(squares[2]) + clock->eta * squares[1];
  const double below = (sqrt(squares[1] * squares[3]) + squares[2]) * clock->tick_length * clock->tick_length;
  if (step < clock->longest && (clock->tick & (2 * step - 1)) == 0 &&
      4 * (double)step * (double)step * below <= above)
    return 2 * step;
  while (step > 0 && !((double)step * (double)step * below <= above))
    step /= 2;
  return step;
}

// Returns the body's next step, as nbody_choose_step does.
FW_KERNEL_INLINE int64_t nbody_correct(const struct nbody_arrays *arrays, const struct nbody_clock *clock,
                                       struct nbody_report report) {
  const double step = arrays->step[report.body], h = step * clock->tick_length, inverse = 1 / h;
  const double others = clock->mass - arrays->mass[report.body];
  double squares[4] = {0, 0, 0, 0}, position[3], leftover[3], velocity[3];
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    const int64_t at = nbody_at(report.body, axis, 3);
    const double a = report.sums[axis], j = report.sums[3 + axis];
    const double fall = arrays->acceleration[at] - a, old_jerk = arrays->jerk[at];
    // The second and third derivatives at the step's start, times h^2 and h^3.
    const double second = -6 * fall - h * (4 * old_jerk + 2 * j), third = 12 * fall + 6 * h * (old_jerk + j);
    double shift = 0;
    nbody_extrapolate(arrays, at, h, &shift, &velocity[axis]);
    shift += h * h * (second * (1.0 / 24) + third * (1.0 / 120)) + arrays->leftover[at];
    // In a close encounter, the last bit of a position is worth more energy than the scheme's own error.
    position[axis] = arrays->position[at] + shift;
    leftover[axis] = shift - (position[axis] - arrays->position[at]);
    velocity[axis] += h * (second * (1.0 / 6) + third * (1.0 / 24));
    const double snap = (second + third) * inverse * inverse, crackle = third * inverse * inverse * inverse;
    squares[0] += a * a;
    squares[1] += j * j;
    squares[2] += snap * snap;
    squares[3] += crackle * crackle;
  }
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    const int64_t at = nbody_at(report.body, axis, 3);
    arrays->acceleration[at] = report.sums[axis];
    arrays->jerk[at] = report.sums[3 + axis];
    if (!clock->only_evaluates) {
      arrays->position[at] = position[axis];
      arrays->leftover[at] = leftover[axis];
      arrays->velocity[at] = velocity[axis];
    }
  }
  if (clock->only_evaluates)
    return NBODY_TICKS;
  const double typical_pull =
      others / (1 + position[0] * position[0] + position[1] * position[1] + position[2] * position[2]);
  const int64_t next = nbody_choose_step(clock, (int64_t)step, squares, clock->blur * typical_pull);
  arrays->last_tick[report.body] = (double)clock->tick;
  arrays->step[report.body] = (double)fw_max(next, 1);
  return next;
}
