// Sums that do not depend on the order of their terms, so that threads, GPU blocks and ranks may add to them
// as they come.
//
// A term is cut into multiples of 2^4, 2^-36 and 2^-76, and each part is added to a double of its own, which
// takes thousands of them without rounding. Past 2^57 a sum is still right, but depends on the order.
#pragma once

#include "nbody/arrays.h"

enum { NBODY_LEVELS = 3 };

// With fixed steps: the first level of a body's sum along an axis. The others follow this far apart.
enum { NBODY_LEVEL_STRIDE = 3 * NBODY_GROUP };
FW_INLINE double *nbody_sum_of(double *sums, int64_t body, int axis) {
  return sums + nbody_at(body, axis, 3 * NBODY_LEVELS);
}

// With Hermite: an active body's sums, as [level][NBODY_MOTION].
FW_INLINE double *nbody_motion_sums(double *sums, int64_t slot) {
  return sums + slot * NBODY_LEVELS * NBODY_MOTION;
}

// A potential has twice the levels, down to 2^-196, since a star's is that of its dust and is half of their
// energy. They lie NBODY_GROUP apart.
enum { NBODY_POTENTIAL_LEVELS = 2 * NBODY_LEVELS };
FW_INLINE double *nbody_potential_sum(double *sums, int64_t body) {
  return sums + nbody_at(body, 0, NBODY_POTENTIAL_LEVELS);
}

// Takes a level's part out of `rest`, from level 0 on.
FW_INLINE double nbody_cut_part(double *rest, int level) {
  const double rounders[NBODY_POTENTIAL_LEVELS] = {0x1.8p56,  0x1.8p16,   0x1.8p-24,
                                                   0x1.8p-64, 0x1.8p-104, 0x1.8p-144};
  const double part = (*rest + rounders[level]) - rounders[level];
  *rest -= part;
  return part;
}

FW_INLINE double nbody_add_levels(const double *sum, int stride) {
  return (sum[0] + sum[stride]) + sum[2 * stride];
}

// Returns the total, and leaves zero.
FW_INLINE double nbody_take_sum(double *sum) {
  const double total = nbody_add_levels(sum, NBODY_LEVEL_STRIDE);
  sum[0] = sum[NBODY_LEVEL_STRIDE] = sum[2 * NBODY_LEVEL_STRIDE] = 0;
  return total;
}

FW_INLINE double nbody_read_potential(double *sums, int64_t body) {
  const double *sum = nbody_potential_sum(sums, body);
  return nbody_add_levels(sum, NBODY_GROUP) + nbody_add_levels(sum + NBODY_LEVELS * NBODY_GROUP, NBODY_GROUP);
}

FW_INLINE void nbody_read_motion(double *sums, int64_t slot, double gain, double totals[NBODY_MOTION]) {
  const double *levels = (const double *)__builtin_assume_aligned(nbody_motion_sums(sums, slot), 16);
  FW_UNROLL
  for (int i = 0; i < NBODY_MOTION; i++)
    totals[i] = gain * nbody_add_levels(levels + i, NBODY_MOTION);
}

FW_INLINE void nbody_clear_motion(double *sums, int64_t slot) {
  double *levels = (double *)__builtin_assume_aligned(nbody_motion_sums(sums, slot), 16);
  FW_UNROLL
  for (int i = 0; i < NBODY_LEVELS * NBODY_MOTION; i++)
    levels[i] = 0;
}
