// The bodies as kernels see them: in scaled units, in which G = 1 and the system's size and mass are near 1.
#pragma once

#include "core/slab.h"
#include "nbody/clock.h"

// Arrays are [group][row][NBODY_GROUP], so that a vector or a warp reads neighbours and a rank's block is in
// one piece. They are padded with zeros, which are bodies without mass, to a multiple of NBODY_MOST_TILE.
enum { NBODY_GROUP = 32, NBODY_MOST_TILE = 512, NBODY_MOST_HERMITE_TILE = 768 };

FW_INLINE int64_t nbody_at(int64_t body, int row, int rows) {
  return ((body >> 5) * rows + row) * NBODY_GROUP + (body & 31);
}

// The rows of `sources`; the fixed-step schemes have no velocities there.
enum { NBODY_MASS_ROW = 3, NBODY_VELOCITY_ROW = 4, NBODY_STEP_ROWS = 4, NBODY_HERMITE_ROWS = 7 };

// Beside 1, e^-NBODY_FADED is lost to rounding.
enum { NBODY_FADED = 40 };

struct nbody_law {
  double softening_squared;
  double inverse_length;           // of negexp; 0 for Newton's law
  double difference;               // the half-width of the potential's difference; 0 for the gradient
  double sinh_excess, cosh_excess; // sinh(a)/a - 1 and cosh(a) - 1, at a = difference / length
};

// Numbers in a position and a velocity, or in an acceleration and a jerk.
enum { NBODY_MOTION = 6 };

// What a GPU's blocks tell each other in one of Hermite's steps.
struct nbody_tally {
  int32_t summed; // active bodies, or -1 once the clock has stopped
  uint32_t blocks;
  int32_t on_rung[NBODY_RUNGS];
};

struct nbody_arrays {
  int64_t count;
  int64_t massive;    // the bodies after these are test particles
  struct fw_slab own; // starts at a multiple of `tile`
  int tile;
  int multiprocessors;
  struct nbody_law law;

  double *mass, *measure;                     // one row; the second is what a survey finds
  double *position, *velocity, *acceleration; // three rows
  void *sources;                              // as `real`; for Hermite the rank's own, on a CPU
  double *sums;                               // see exact_sums.h; zero between stages

  void *board; // where a GPU's blocks post in `run_steps`

  // Fixed steps.
  double *kept; // three rows that one stage leaves for the next

  // Hermite.
  double *jerk, *last_tick, *step;
  double *leftover;         // three rows: what rounding has kept out of the positions so far
  int32_t *queue, *entries; // of the rank's own bodies: see clock.h
  void *targets;            // NBODY_MOTION `real`s for each active body of any rank
  struct nbody_clock *clock;
  struct nbody_tally *tally;
};

// Hermite's sources: the rank's bodies with mass.
FW_INLINE struct fw_slab nbody_own_sources(const struct nbody_arrays *arrays) {
  const struct fw_slab masses = {0, arrays->massive};
  return fw_slab_overlap(masses, arrays->own);
}

// With fixed steps a board has so many bytes a body; with Hermite, so many sets of NBODY_MOTION sums.
enum { NBODY_BOARD_BYTES = 64, NBODY_BOARD_SLOTS = 1 << 17 };
