// Random bits from a counter, so that a chain does not depend on ranks, threads or restarts.
#pragma once

#include "lattice/kernels.h"

#ifdef __CUDACC__
#define R123_CUDA_DEVICE __host__ __device__
#endif
#define R123_USE_SSE 0
#include <Random123/philox.h>

// `branch` tells apart the links of a site, or the vectors of a measurement, and is below 2^24.
FW_INLINE philox4x32_ctr_t lattice_random_bits(struct lattice_dice dice, uint32_t in_plane, uint32_t plane,
                                               uint32_t branch, uint32_t draw) {
  const philox4x32_ctr_t counter = {{in_plane | draw << 17, plane, dice.number, branch << 8 | dice.purpose}};
  const philox4x32_key_t key = {{(uint32_t)dice.seed, (uint32_t)(dice.seed >> 32)}};
  return philox4x32(counter, key);
}

enum { LATTICE_MOST_PLANE_SITES = 1 << 17 }; // which leaves the rest of that word for the draws
