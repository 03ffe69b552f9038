// A way of moving the bodies on in time. Only the ranks that work on the system call one.
#pragma once

#include "nbody/system.h"
#include "nbody/timeline.h"

// How far the run has come: the same on every rank, and part of its checkpoint.
struct nbody_progress {
  struct nbody_mark mark; // where all bodies last met
  struct nbody_leg leg;   // that Hermite is on its way through; else of no pieces
  int64_t tick;           // within it
  double tick_length;     // in the frame's units
  double dynamical_time;  // likewise, at the start
  double pause;           // the first step that reaches this time ends its stride
  int64_t steps, body_steps, targets;
};

// What one call of `advance` came to.
struct nbody_stride {
  bool is_at_output, is_at_pause;
  int64_t stuck; // 1 + a body that no step is short enough for, or 0
};

struct nbody_method {
  // Adds its memory, and the steps where they are known, to the plan.
  fw_status (*plan)(struct nbody_system *system, struct nbody_progress *progress, void **self);
  fw_status (*create)(void *self);

  // Brings the accelerations up to date, where all bodies have met.
  fw_status (*evaluate)(void *self);

  // Takes up to some milliseconds of steps, or one. A sweep may pass `most_steps`, or reach a pause in none.
  fw_status (*advance)(void *self, int64_t most_steps, struct nbody_stride *stride);

  // The rest may be NULL. They ready a new run that has been evaluated; and move the method's own state
  // between host and device around a checkpoint.
  fw_status (*start)(void *self);
  fw_status (*fetch_state)(void *self);
  fw_status (*send_state)(void *self);
};

extern const struct nbody_method nbody_fixed_steps, nbody_hermite;

// The run's grid of times; under `bench` it has no end.
static inline struct nbody_timeline nbody_timeline_for(const struct nbody_system *system) {
  const struct nbody_settings *settings = &system->settings;
  const double period = settings->integrator == NBODY_HERMITE ? settings->output_every : settings->step;
  return nbody_timeline_of(period, system->job->purpose == FW_BENCH ? 0x1p50 * period : settings->end_time);
}

// Of moving a body and summing its force, roughly, in pairs.
static inline int64_t nbody_cost_of_target(const struct nbody_system *system) {
  return fw_min(system->order.massive + 100, system->count);
}

// About as many pairs as one call of `advance` should take.
static inline double nbody_pairs_a_stride(const struct nbody_system *system) {
  return system->job->device.is_gpu ? 4e9 : 2e7;
}
