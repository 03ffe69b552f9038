// The number of active bodies is known only on the device, so every grid has a fixed size.
#include "cuda/nbody/chained_launch.cuh"
#include "cuda/nbody/warp_sums.cuh"
#include "nbody/updates.h"

#include <cuda_pipeline_primitives.h>

enum { THREADS = 128, SUM_WARPS = FW_BY_PRECISION(16, 8), LARGEST_TEAM = WARP_VECTORS / 2 };

static __global__ void __launch_bounds__(THREADS)
    predict_bodies(const __grid_constant__ nbody_arrays arrays) {
  await_turn();
  const int body = blockIdx.x * THREADS + threadIdx.x;
  if (body >= arrays.count)
    return;
  const nbody_moment moment = nbody_next_moment(arrays.clock);
  const bool is_due = nbody_is_due(&arrays, moment, body) & nbody_is_running(arrays.clock);
  nbody_predict(&arrays, moment, body - body % NBODY_GROUP, body % NBODY_GROUP);
  if (is_due && body >= arrays.own.first && body < arrays.own.first + arrays.own.count)
    arrays.active[atomicAdd(&arrays.clock->active, 1)] = body;
}

static fw_status predict(fw_stream *stream, const nbody_arrays *arrays) {
  return launch_chained<predict_bodies>(stream, fw_divide_up(arrays->count, THREADS), THREADS, *arrays);
}

enum {
  FEWEST_GROUPS = 4,
  MOST_GROUPS = FW_BY_PRECISION(32, 24),
  GROUP_REALS = NBODY_HERMITE_ROWS * NBODY_GROUP
};

// A warp's place among those that share a slice.
struct seat {
  int number, count;
};

// The body in a slot that the list may not reach, read without waiting to learn its length.
FW_KERNEL_INLINE int body_in(const nbody_arrays &arrays, int slot) {
  return slot < arrays.own.count ? arrays.active[slot] : 0;
}

// A body's sums do not depend on the size of its team. The slice is still arriving.
template <bool IS_PLAIN, int TEAM, int UNROLLED>
FW_KERNEL_INLINE void sum_teams(const nbody_arrays &arrays, const real *slice, int groups, int active,
                                seat seat, int first_body, nbody_motion *team) {
  const nbody_force force = nbody_force_of(arrays.law, IS_PLAIN);
  // Each lane fetches one number of the next team, and which body the team after that has in its place.
  const int lane = threadIdx.x % WARP, member = lane / 6 % TEAM,
            row = lane % 6 + (lane % 6 >= NBODY_MASS_ROW);
  const auto fetch = [&](int body) {
    return ((const real *)arrays.sources)[nbody_at(body, row, NBODY_HERMITE_ROWS)];
  };
  const int stride = seat.count * TEAM;
  real next = fetch(first_body);
  int later_body = body_in(arrays, seat.number * TEAM + stride + member);
  __pipeline_wait_prior(0);
  __syncthreads();

  for (int first_slot = seat.number * TEAM; first_slot < active; first_slot += stride) {
    __syncwarp();
    if (lane < 6 * TEAM)
      ((real *)team)[lane] = next;
    __syncwarp();
    next = fetch(later_body);
    later_body = body_in(arrays, first_slot + 2 * stride + member);
    nbody_motion targets[TEAM], sums[TEAM] = {};
    FW_UNROLL
    for (int i = 0; i < TEAM; i++)
      targets[i] = team[i];
#pragma unroll UNROLLED
    for (int group = 0; group < groups; group++) {
      const real *source = slice + group * GROUP_REALS + lane;
      const nbody_point point = nbody_load_point(source);
      const nbody_vector velocity = nbody_load(source + NBODY_VELOCITY_ROW * NBODY_GROUP);
      FW_UNROLL
      for (int i = 0; i < TEAM; i++)
        nbody_pull_with_jerk(force, targets[i], point, velocity, &sums[i]);
    }
    nbody_vector vectors[2 * TEAM];
    memcpy(vectors, sums, sizeof vectors);
    const real total = add_over_warp(vectors);
    const int slot = first_slot + lane / 8, axis = lane % 4;
    if (lane < 8 * TEAM && slot < active && axis < 3)
      add_exactly(nbody_sum_of(arrays.sums, slot, lane / 4 % 2 * 3 + axis, 6), 6, total);
  }
}

// A block keeps a slice of the sources in shared memory, and each of its warps takes a team of targets
// against them, so that a handful of active bodies still fills the device. Several blocks may share one
// slice.
template <bool IS_PLAIN, int WARPS, int UNROLLED>
static __global__ void __launch_bounds__(WARPS *WARP, 1)
    sum_slices(const __grid_constant__ nbody_arrays arrays, int groups_a_slice, int sharers) {
  __shared__ alignas(16) real slice[MOST_GROUPS * GROUP_REALS];
  __shared__ alignas(16) nbody_motion teams[WARPS][LARGEST_TEAM];
  const int warp = threadIdx.x / WARP, first_group = blockIdx.x / sharers * groups_a_slice;
  const int groups = min(groups_a_slice, (int)fw_divide_up(arrays.count, NBODY_GROUP) - first_group);
  const int4 *sources = (const int4 *)((const real *)arrays.sources + (int64_t)first_group * GROUP_REALS);
  const seat seat = {warp * sharers + (int)blockIdx.x % sharers, WARPS * sharers};
  await_turn();
  const int active = arrays.clock->active, loner = body_in(arrays, seat.number);
  const int member = body_in(arrays, seat.number * LARGEST_TEAM + threadIdx.x % WARP / 6 % LARGEST_TEAM);
  for (int i = threadIdx.x; i < groups * GROUP_REALS * (int)sizeof(real) / 16; i += WARPS * WARP)
    __pipeline_memcpy_async((int4 *)slice + i, sources + i, 16);
  __pipeline_commit();
  // Most steps have only a few active bodies, and whole teams would leave schedulers idle.
  if (active <= 8 * sharers)
    sum_teams<IS_PLAIN, 1, 4>(arrays, slice, groups, active, seat, loner, teams[warp]);
  else
    sum_teams<IS_PLAIN, LARGEST_TEAM, UNROLLED>(arrays, slice, groups, active, seat, member, teams[warp]);
  if (blockIdx.x == 0 && threadIdx.x == WARPS * WARP - 1)
    nbody_move_clock(arrays.clock);
}

// The slices fill the multiprocessors a whole number of times, as nearly as can be.
template <bool IS_PLAIN, int WARPS, int UNROLLED>
static fw_status launch_slices(fw_stream *stream, const nbody_arrays *arrays) {
  const int64_t groups = fw_divide_up(arrays->count, NBODY_GROUP), units = arrays->multiprocessors;
  const int64_t places = fw_round_up(fw_divide_up(groups, MOST_GROUPS), units);
  const int sharers = (int)fw_min(fw_divide_up(FEWEST_GROUPS * places, groups), places);
  const int groups_a_slice = (int)fw_divide_up(groups, places / sharers);
  return launch_chained<sum_slices<IS_PLAIN, WARPS, UNROLLED>>(
      stream, fw_divide_up(groups, groups_a_slice) * sharers, WARPS * WARP, *arrays, groups_a_slice, sharers);
}

static fw_status sum_active(fw_stream *stream, const nbody_arrays *arrays) {
  return nbody_is_plain(arrays->law) ? launch_slices<true, SUM_WARPS, 2>(stream, arrays)
                                     : launch_slices<false, SUM_WARPS, 1>(stream, arrays);
}

static __global__ void __launch_bounds__(THREADS)
    report_sums(const __grid_constant__ nbody_arrays arrays, nbody_report *reports) {
  for (int slot = blockIdx.x * THREADS + threadIdx.x; slot < arrays.clock->summed;
       slot += gridDim.x * THREADS)
    reports[slot] = nbody_take_report(&arrays, slot);
}

static fw_status report(fw_stream *stream, const nbody_arrays *arrays, nbody_report *reports) {
  report_sums<<<arrays->multiprocessors, THREADS, 0, FW_QUEUE(stream)>>>(*arrays, reports);
  return FW_LAUNCHED();
}

// Neighbouring warps of slots go to different multiprocessors, since the bodies lie scattered.
static __global__ void __launch_bounds__(THREADS)
    correct_bodies(const __grid_constant__ nbody_arrays arrays, const nbody_report *reports, int32_t count) {
  await_turn();
  const nbody_clock clock = *arrays.clock;
  if (!reports)
    count = clock.summed;
  const int first = (threadIdx.x / WARP * gridDim.x + blockIdx.x) * WARP + threadIdx.x % WARP;
  long long shortest = NBODY_TICKS;
  for (int slot = first; slot < count; slot += gridDim.x * THREADS) {
    const nbody_report next = reports ? reports[slot] : nbody_take_report(&arrays, slot);
    const int64_t step = nbody_correct(&arrays, &clock, next);
    shortest = fw_min(shortest, fw_max(step, 1));
    if (step == 0)
      atomicMax(&arrays.clock->stuck, (int32_t)next.body + 1);
  }
  for (int distance = WARP / 2; distance > 0; distance /= 2)
    shortest = min(shortest, __shfl_xor_sync(ALL_LANES, shortest, distance));
  if (threadIdx.x % WARP == 0 && shortest < NBODY_TICKS)
    atomicMin((long long *)&arrays.clock->shortest, shortest);
  if (first == 0) {
    arrays.clock->active = 0;
    arrays.clock->body_steps = clock.body_steps + count;
  }
}

static fw_status correct(fw_stream *stream, const nbody_arrays *arrays, const nbody_report *reports,
                         int32_t count) {
  return launch_chained<correct_bodies>(stream, arrays->multiprocessors, THREADS, *arrays, reports, count);
}

FW_DEFINE_KERNELS(nbody_hermite_kernels) = {predict, sum_active, report, correct};
