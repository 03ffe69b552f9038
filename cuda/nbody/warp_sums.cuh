// Adding up what lanes and blocks have found, in an order that never changes.
#pragma once

#include "nbody/exact_sums.h"
#include "nbody/pair_laws.h"

enum { WARP = 32, WARP_VECTORS = 8 };
static const unsigned ALL_LANES = ~0u;

template <int LEVELS> FW_KERNEL_INLINE void add_exactly(double *sum, int level_stride, double value) {
  FW_UNROLL
  for (int level = 0; level < LEVELS; level++) {
    const double part = nbody_cut_part(&value, level);
    if (part != 0)
      atomicAdd(sum + level * level_stride, part);
  }
}

// Lanes `distance` apart trade halves: the lower ends with both lanes' `first`, the upper with both `second`.
FW_KERNEL_INLINE real trade(real first, real second, int distance) {
  const bool is_upper = threadIdx.x & distance;
  return (is_upper ? second : first) + __shfl_xor_sync(ALL_LANES, is_upper ? first : second, distance);
}

// Adds up to eight vectors over the warp, with far fewer shuffles than each on its own would take, and in the
// same order however many they are. Lane l gets component l % 4 of vector l / 4 % COUNT, or 0 where that
// is 3.
template <int COUNT> FW_KERNEL_INLINE real add_over_warp(nbody_vector (&vectors)[COUNT]) {
  FW_UNROLL
  for (int half = WARP_VECTORS / 2; half > 0; half /= 2) {
    FW_UNROLL
    for (int i = 0; i < COUNT; i++) {
      if (i >= half)
        continue;
      const nbody_vector low = vectors[i], high = vectors[(i + half) % COUNT];
      vectors[i] = {trade(low.x, high.x, 4 * half), trade(low.y, high.y, 4 * half),
                    trade(low.z, high.z, 4 * half)};
    }
  }
  return trade(trade(vectors[0].x, vectors[0].z, 2), trade(vectors[0].y, 0, 2), 1);
}
