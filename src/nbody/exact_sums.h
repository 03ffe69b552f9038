// Sums that do not depend on the order of their terms, so that threads, GPU blocks and ranks may add to them
// as they come.
//
// A term is cut into multiples of 2^4, 2^-36 and 2^-76, and each part is added to a double of its own, which
// takes thousands of them without rounding. Past 2^57 a sum is still right, but depends on the order.
#pragma once

#include "nbody/arrays.h"

enum { NBODY_LEVELS = 3 };

// The first level of one of a body's `components`; the others follow at intervals of components *
// NBODY_GROUP.
FW_INLINE double *nbody_sum_of(double *sums, int64_t body, int component, int components) {
  return sums + nbody_at(body, component, NBODY_LEVELS * components);
}

// Takes a level's part out of `rest`, from level 0 on.
FW_INLINE double nbody_cut_part(double *rest, int level) {
  const double rounder = level == 0 ? 0x1.8p56 : level == 1 ? 0x1.8p16 : 0x1.8p-24;
  const double part = (*rest + rounder) - rounder;
  *rest -= part;
  return part;
}

// Returns the total, and leaves zero.
FW_INLINE double nbody_take_sum(double *sum, int components) {
  const int stride = components * NBODY_GROUP;
  const double total = (sum[0] + sum[stride]) + sum[2 * stride];
  sum[0] = sum[stride] = sum[2 * stride] = 0;
  return total;
}
