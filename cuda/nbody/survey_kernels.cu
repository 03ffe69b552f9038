#include "cuda/core/status.h"
#include "cuda/nbody/warp_sums.cuh"

enum { THREADS = 256, TARGETS = 4, BODIES_A_BLOCK = THREADS / WARP * TARGETS };

// A warp takes four targets against all sources, one in each lane.
template <bool IS_NEWTON_POTENTIAL>
static __global__ void __launch_bounds__(THREADS)
    survey_bodies(const __grid_constant__ nbody_arrays arrays, nbody_survey kind) {
  nbody_law law = arrays.law;
  if (IS_NEWTON_POTENTIAL) {
    kind = NBODY_POTENTIAL;
    law.inverse_length = 0;
  }
  const int first = (int)arrays.own.first + blockIdx.x * BODIES_A_BLOCK + threadIdx.x / WARP * TARGETS;
  const int lane = threadIdx.x % WARP;
  nbody_point targets[TARGETS];
  nbody_vector velocities[TARGETS];
  double found[TARGETS] = {};
  FW_UNROLL
  for (int i = 0; i < TARGETS; i++) {
    targets[i] = {nbody_load(arrays.position + nbody_at(first + i, 0, 3)), arrays.mass[first + i]};
    velocities[i] = nbody_load(arrays.velocity + nbody_at(first + i, 0, 3));
  }
  const int end = (int)(arrays.massive.first + arrays.massive.count);
  for (int source = (int)arrays.massive.first / WARP * WARP + lane; source < end; source += WARP) {
    const nbody_vector position = nbody_load(arrays.position + nbody_at(source, 0, 3));
    const nbody_vector velocity = nbody_load(arrays.velocity + nbody_at(source, 0, 3));
    const double mass = arrays.mass[source];
    FW_UNROLL
    for (int i = 0; i < TARGETS; i++)
      found[i] =
          nbody_survey_pair(kind, law, found[i], targets[i], {position, source == first + i ? 0 : mass},
                            nbody_minus(velocity, velocities[i]));
  }
  FW_UNROLL
  for (int i = 0; i < TARGETS; i++) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
      const double other = __shfl_xor_sync(ALL_LANES, found[i], distance);
      found[i] = kind == NBODY_POTENTIAL ? found[i] + other : fmax(found[i], other);
    }
    if (lane == 0 && first + i < arrays.count)
      arrays.measure[first + i] = found[i];
  }
}

static fw_status survey(fw_stream *stream, const nbody_arrays *arrays, nbody_survey kind) {
  const auto kernel =
      kind == NBODY_POTENTIAL && arrays->law.inverse_length == 0 ? survey_bodies<true> : survey_bodies<false>;
  if (arrays->own.count > 0)
    kernel<<<fw_divide_up(arrays->own.count, BODIES_A_BLOCK), THREADS, 0, FW_QUEUE(stream)>>>(*arrays, kind);
  return FW_LAUNCHED();
}

FW_DEFINE_KERNELS(nbody_survey_kernels) = {survey};
