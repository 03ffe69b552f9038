// A search waits for short lists, so the warps of a block share the halos of 32 positions.
#pragma once

#include "core/slab.h"

enum { SHARING_WARPS = 8, SHARING_THREADS = 32 * SHARING_WARPS };

static __device__ fw_slab my_share(int halos) {
  const int warp = threadIdx.x / 32, first = warp * halos / SHARING_WARPS;
  return {first, (warp + 1) * halos / SHARING_WARPS - first};
}

// Adds the other warps' sums to the first's, in their order. All threads call it; true for those of the
// first.
template <typename Sums> static __device__ bool add_shares(Sums &sums) {
  constexpr int COUNT = sizeof sums / sizeof(double);
  __shared__ double shares[SHARING_WARPS][COUNT][32];
  double(&own)[COUNT] = reinterpret_cast<double(&)[COUNT]>(sums);
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
#pragma unroll
  for (int i = 0; i < COUNT; i++)
    shares[warp][i][lane] = own[i];
  __syncthreads();
  for (int other = 1; warp == 0 && other < SHARING_WARPS; other++)
#pragma unroll
    for (int i = 0; i < COUNT; i++)
      own[i] += shares[other][i][lane];
  __syncthreads();
  return warp == 0;
}
