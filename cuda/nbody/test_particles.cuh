// Many steps of a few masses and their test particles in one launch.
//
// A thread keeps a body in registers. The first threads of every block hold the masses, and show them to the
// rest at each stage.
#pragma once

#include "cuda/core/status.h"
#include "nbody/pair_laws.h"
#include "nbody/updates.h"

enum { BATCH_THREADS = 4 * NBODY_FEW_MASSES };

// Moves the test particles among `bodies`; or, without any, the masses.
template <nbody_form FORM>
static __global__ void __launch_bounds__(BATCH_THREADS)
    run_batch(const __grid_constant__ nbody_arrays arrays, const __grid_constant__ nbody_scheme scheme,
              int steps, fw_slab bodies) {
  __shared__ struct alignas(16) { nbody_point point; } shown[2][NBODY_FEW_MASSES];
  const nbody_force force = nbody_force_of(arrays.law, FORM);
  const int masses = (int)arrays.massive, place = threadIdx.x - masses;
  const bool is_mass = place < 0;
  const int64_t body = is_mass ? threadIdx.x : bodies.first + blockIdx.x * (BATCH_THREADS - masses) + place;
  const bool is_particle = body < bodies.first + bodies.count && body >= masses;
  const real mass = is_mass ? (real)arrays.mass[body] : 0;
  nbody_coordinate c[3] = {};
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++)
    if (is_mass || is_particle)
      c[axis] = nbody_load_coordinate(&arrays, nbody_at(body, axis, 3));

  for (int stage = 0, index = 0; stage < steps * scheme.stage_count; stage++) {
    const nbody_vector trial = {(real)nbody_take_stage(&scheme.stages[index], stage > 0, &c[0]),
                                (real)nbody_take_stage(&scheme.stages[index], stage > 0, &c[1]),
                                (real)nbody_take_stage(&scheme.stages[index], stage > 0, &c[2])};
    index = index + 1 < scheme.stage_count ? index + 1 : 0;
    if (is_mass)
      shown[stage % 2][threadIdx.x].point = nbody_point{trial, mass};
    __syncthreads();
    nbody_vector sum = {};
#pragma unroll 4
    for (int source = 0; source < masses; source++)
      nbody_pull(force, trial, shown[stage % 2][source].point, &sum);
    c[0].acceleration = nbody_strength_gain(FORM) * sum.x;
    c[1].acceleration = nbody_strength_gain(FORM) * sum.y;
    c[2].acceleration = nbody_strength_gain(FORM) * sum.z;
  }

  const nbody_stage closing = nbody_closing_stage(&scheme);
  FW_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    nbody_take_stage(&closing, true, &c[axis]);
    if (bodies.count ? is_particle : is_mass)
      nbody_store_coordinate(&arrays, nbody_at(body, axis, 3), c[axis]);
  }
}

// The masses come last, since every block starts from their old state.
template <nbody_form FORM>
static fw_status launch_batches(fw_stream *stream, const nbody_arrays *arrays, const nbody_scheme *scheme,
                                int steps) {
  const int64_t blocks = fw_divide_up(arrays->own.count, BATCH_THREADS - arrays->massive);
  if (blocks > 0)
    run_batch<FORM><<<blocks, BATCH_THREADS, 0, FW_QUEUE(stream)>>>(*arrays, *scheme, steps, arrays->own);
  run_batch<FORM><<<1, NBODY_FEW_MASSES, 0, FW_QUEUE(stream)>>>(*arrays, *scheme, steps, {});
  return FW_LAUNCHED();
}
