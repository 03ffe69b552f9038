// What Hermite's scheme does to one body, always in double precision.
#pragma once

#include "nbody/exact_sums.h"
#include "nbody/paths.h"
#include "nbody/rough_math.h"
#include "nbody/vectors.h"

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

// The same in all lanes.
FW_KERNEL_INLINE struct nbody_motion nbody_predict_motion(const struct nbody_path paths[3], double elapsed) {
  const struct nbody_motion motion = {nbody_vector_of(nbody_predict_position(paths[0], elapsed),
                                                      nbody_predict_position(paths[1], elapsed),
                                                      nbody_predict_position(paths[2], elapsed)),
                                      nbody_vector_of((real)nbody_predict_velocity(paths[0], elapsed),
                                                      (real)nbody_predict_velocity(paths[1], elapsed),
                                                      (real)nbody_predict_velocity(paths[2], elapsed))};
  return motion;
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
  struct nbody_path paths[3];
  double leftover[3], mass, step;
};

FW_KERNEL_INLINE struct nbody_mover nbody_load_mover(const struct nbody_arrays *arrays, int64_t body) {
  struct nbody_mover mover;
  mover.mass = arrays->mass[body];
  mover.step = arrays->step[body];
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    mover.paths[axis] = nbody_load_path(arrays, nbody_at(body, axis, 3));
    mover.leftover[axis] = arrays->leftover[nbody_at(body, axis, 3)];
  }
  return mover;
}

// Aarseth's criterion allows a step of sqrt(above / below) ticks.
struct nbody_criterion {
  double above, below;
};

FW_KERNEL_INLINE bool nbody_allows(struct nbody_criterion criterion, double step) {
  return step * step * criterion.below <= criterion.above;
}

// `squares` are those of the acceleration and its three derivatives; `reach` is 1 + x^2 and `speed` 1 + v^2.
// The higher derivatives come from differences over a step, so without an allowance for rounding a body would
// shorten its steps for ever, chasing it: where its forces cancel, and once a step has been very short.
FW_KERNEL_INLINE struct nbody_criterion nbody_criterion_of(const struct nbody_clock *clock,
                                                           const double squares[4], double inverse_step,
                                                           double mass, double reach, double speed) {
  const double pull = nbody_rough_sqrt(squares[0]), jerk = nbody_rough_sqrt(squares[1]);
  const double typical_pull = nbody_rough_ratio(clock->pull_share * (clock->mass - mass), reach);
  // Of the acceleration: that of its sum, and that of the positions in the tides.
  const double noise =
      clock->rounding * (typical_pull + pull + jerk * nbody_rough_sqrt(nbody_rough_ratio(reach, speed)));
  // What of the third derivative may be noise can halve the step, and no more.
  const double seen = jerk * nbody_rough_sqrt(squares[3]),
               sure = seen - 12 * jerk * noise * inverse_step * inverse_step * inverse_step;
  const double most = sure > 3 * squares[2] ? sure : 3 * squares[2];
  const struct nbody_criterion criterion = {
      (clock->eta * pull + 256 * clock->rounding * typical_pull) * nbody_rough_sqrt(squares[2]) +
          clock->eta * squares[1],
      ((most < seen ? most : seen) + squares[2]) * clock->tick_length * clock->tick_length};
  return criterion;
}

// Where a step has brought a body.
struct nbody_correction {
  double position[3], leftover[3], velocity[3];
  struct nbody_criterion criterion;
};

// From the new acceleration and jerk.
FW_KERNEL_INLINE struct nbody_correction nbody_correct(const struct nbody_clock *clock,
                                                       const struct nbody_mover *mover,
                                                       const double sums[NBODY_MOTION]) {
  struct nbody_correction now;
  const double h = mover->step * clock->tick_length, inverse = nbody_rough_ratio(1, h);
  double squares[4] = {0, 0, 0, 0}, reach = 1, speed = 1;
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    const struct nbody_path old = mover->paths[axis];
    const double a = sums[axis], j = sums[3 + axis], fall = old.acceleration - a;
    // The second and third derivatives at the step's start, times h^2 and h^3.
    const double second = -6 * fall - h * (4 * old.jerk + 2 * j), third = 12 * fall + 6 * h * (old.jerk + j);
    const double shift = h * nbody_mean_velocity(old, h) +
                         (h * h * (second * (1.0 / 24) + third * (1.0 / 120)) + mover->leftover[axis]);
    now.position[axis] = old.position + shift;
    // In a close encounter, the last bit of a position is worth more energy than the scheme's own error.
    now.leftover[axis] = shift - (now.position[axis] - old.position);
    now.velocity[axis] = nbody_predict_velocity(old, h) + h * (second * (1.0 / 6) + third * (1.0 / 24));
    const double snap = (second + third) * inverse * inverse, crackle = third * inverse * inverse * inverse;
    squares[0] += a * a;
    squares[1] += j * j;
    squares[2] += snap * snap;
    squares[3] += crackle * crackle;
    reach += now.position[axis] * now.position[axis];
    speed += now.velocity[axis] * now.velocity[axis];
  }
  now.criterion = nbody_criterion_of(clock, squares, inverse, mover->mass, reach, speed);
  return now;
}

// In ticks, or 0 where none is short enough.
FW_KERNEL_INLINE int64_t nbody_choose_step(const struct nbody_clock *clock, int64_t step,
                                           struct nbody_criterion criterion) {
  if (step < clock->longest && (clock->next_tick & (2 * step - 1)) == 0 &&
      nbody_allows(criterion, 2 * (double)step))
    return 2 * step;
  while (step > 0 && !nbody_allows(criterion, (double)step))
    step /= 2;
  return step;
}

// Stores the end of a body's step of `step` ticks. Returns the next, as nbody_choose_step does.
FW_KERNEL_INLINE int64_t nbody_end_step(const struct nbody_arrays *arrays, const struct nbody_clock *clock,
                                        int64_t body, double step, const double sums[NBODY_MOTION],
                                        const struct nbody_correction *now) {
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    arrays->acceleration[nbody_at(body, axis, 3)] = sums[axis];
    arrays->jerk[nbody_at(body, axis, 3)] = sums[3 + axis];
  }
  if (clock->only_evaluates)
    return NBODY_TICKS;
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    arrays->position[nbody_at(body, axis, 3)] = now->position[axis];
    arrays->leftover[nbody_at(body, axis, 3)] = now->leftover[axis];
    arrays->velocity[nbody_at(body, axis, 3)] = now->velocity[axis];
  }
  const int64_t next = nbody_choose_step(clock, (int64_t)step, now->criterion);
  arrays->last_tick[body] = (double)clock->next_tick;
  arrays->step[body] = (double)fw_max(next, 1);
  return next;
}

// For nbody_sort_queue.
FW_KERNEL_INLINE int32_t nbody_entry_of(int64_t body, int64_t step) {
  return (int32_t)body * NBODY_RUNGS + nbody_rung_of(fw_max(step, 1));
}
