// A tile's values and masks in device memory, and their way into shared memory.
#pragma once

#include "cuda/core/status.h"
#include "lens/physics.h"

#include <cuda_pipeline_primitives.h>

#define GRID_CONSTANT const __grid_constant__

static __device__ int64_t tile_index(const lens_level &level, int model, int64_t column, int64_t row) {
  return (model * level.rows + row - level.first_row) * level.columns + column;
}

static __device__ const lens_term *terms_of(const lens_pass &pass, int model) {
  return pass.terms + model * pass.terms_step;
}

// Starts a tile's values on their way into shared memory.
template <int WANTS>
static __device__ __forceinline__ void fetch_tile(const lens_level &level, int64_t index,
                                                  real (*to)[LENS_NODES]) {
  constexpr int STEP = 16 / sizeof(real);
  const real *values = (const real *)level.values + index * LENS_FIELDS * LENS_NODES;
  for (int at = threadIdx.x * STEP; at < LENS_FIELDS * LENS_NODES; at += blockDim.x * STEP)
    if (WANTS == LENS_EVERYTHING || lens_has_field(WANTS, at / LENS_NODES))
      __pipeline_memcpy_async(to[0] + at, values + at, 16);
  __pipeline_commit();
}

static __device__ __forceinline__ void wait_for_tile() {
  __pipeline_wait_prior(0);
  __syncthreads();
}
