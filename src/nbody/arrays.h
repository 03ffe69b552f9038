// The bodies as kernels see them: in scaled units, in which G = 1 and the system's size and mass are near 1.
#pragma once

#include "core/slab.h"

#include <stdbool.h>

// Arrays are [group][row][NBODY_GROUP], so that a vector or a warp reads neighbours and a rank's block is in
// one piece. They are padded with zeros, which are bodies without mass, to a multiple of NBODY_MOST_TILE.
enum { NBODY_GROUP = 32, NBODY_MOST_TILE = 512 };

FW_INLINE int64_t nbody_at(int64_t body, int row, int rows) {
  return ((body >> 5) * rows + row) * NBODY_GROUP + (body & 31);
}

// The rows of `sources`; the fixed-step schemes have no velocities there.
enum { NBODY_MASS_ROW = 3, NBODY_VELOCITY_ROW = 4, NBODY_STEP_ROWS = 4, NBODY_HERMITE_ROWS = 7 };

struct nbody_law {
  double softening_squared;
  double inverse_length; // of negexp; 0 for Newton's law
  double difference;     // the half-width of the potential's difference; 0 for the gradient
};

// Whether the force is (r^2 + softening^2)^(-3/2), which has kernels of its own.
FW_INLINE bool nbody_is_plain(struct nbody_law law) {
  return law.inverse_length == 0 && law.difference == 0;
}

// Times are in ticks, of which this many lie between two meetings of all bodies. Doubles hold them exactly.
#define NBODY_TICKS (INT64_C(1) << 52)

// Hermite's block steps run from this, so that the host need not look between them.
struct nbody_clock {
  int64_t tick;
  int64_t shortest, longest; // of the bodies' steps; and the limit on them
  int64_t steps_left, body_steps;
  double tick_length, eta;
  double mass, blur;      // of all bodies; and the share of a force sum that its rounding may hide
  int32_t active, summed; // the bodies that `predict` has listed; those that `correct` will take
  int32_t stuck;          // 1 + a body whose step has fallen below one tick, or 0
  bool only_evaluates;    // a step of no length, that renews every acceleration and jerk
};

FW_INLINE bool nbody_is_running(const struct nbody_clock *clock) {
  return clock->steps_left > 0 && clock->tick < NBODY_TICKS && !clock->stuck;
}

// An active body's acceleration and jerk, as ranks send them.
struct nbody_report {
  int64_t body;
  double sums[6];
};

struct nbody_arrays {
  int64_t count;
  struct fw_slab own; // starts at a multiple of `tile`
  int tile;
  int multiprocessors;
  struct nbody_law law;

  double *mass, *measure;                     // one row; the second is what a survey finds
  double *position, *velocity, *acceleration; // three rows
  void *sources;                              // what the pair sums read, as `real`
  double *sums;                               // see exact_sums.h; zero between stages

  // Fixed steps.
  double *kept; // three rows that one stage leaves for the next
  void *board;  // NBODY_BOARD_BYTES a body, for `run_steps`

  // Hermite.
  double *jerk, *last_tick, *step;
  double *leftover; // three rows: what rounding has kept out of the positions so far
  int32_t *active;
  struct nbody_clock *clock;
};

enum { NBODY_BOARD_BYTES = 64 };
