// Accelerations and jerks of Hermite's active bodies.
//
// A block predicts a tile of the rank's bodies into shared memory, and each of its warps takes teams of
// targets against them, so that a handful of active bodies still fills the device. Several blocks may share
// one tile. A body's sums depend neither on those nor on its team.
#pragma once

#include "cuda/core/early_launch.cuh"
#include "cuda/nbody/warp_sums.cuh"
#include "nbody/hermite_updates.h"

// Lets a kernel read, before its turn, what the kernel before it does not change.
FW_KERNEL_INLINE void look_ahead() {
  __threadfence(); // empties the first cache
}

enum {
  SUM_WARPS = FW_BY_PRECISION(16, 8),
  SUM_THREADS = SUM_WARPS * WARP,
  LARGEST_TEAM = WARP_VECTORS / 2,
  GROUP_REALS = NBODY_HERMITE_ROWS * NBODY_GROUP,
  SOURCES_A_THREAD = (NBODY_MOST_HERMITE_TILE + SUM_THREADS - 1) / SUM_THREADS,
};

// One of the NBODY_MOTION numbers of an active body, in two halves so that its loads need not be waited for.
struct target_number {
  nbody_path path;
  double last_tick;
};

FW_KERNEL_INLINE target_number load_number(const nbody_arrays &arrays, int body, int number) {
  return {nbody_load_path(&arrays, nbody_at(body, number % 3, 3)), arrays.last_tick[body]};
}

FW_KERNEL_INLINE real predict_number(target_number loaded, nbody_moment moment, int number) {
  const double elapsed = nbody_elapsed(moment, loaded.last_tick);
  return number < 3 ? nbody_predict_position(loaded.path, elapsed)
                    : (real)nbody_predict_velocity(loaded.path, elapsed);
}

// `sums` are those of the first member, and the others' follow `stride` slots apart.
template <nbody_form FORM, int TEAM>
FW_KERNEL_INLINE void sum_team(nbody_force force, const real *tile, int groups, const nbody_motion *team,
                               double *sums, int stride) {
  enum {
    PADDED = TEAM == 3 ? 4 : TEAM,
    UNROLLED = FORM == NBODY_NEGEXP ? 4 / PADDED
               : TEAM < 3           ? 4
                                    : FW_BY_PRECISION(2, 4)
  };
  const int lane = threadIdx.x % WARP;
  nbody_motion targets[TEAM], found[PADDED] = {};
  FW_UNROLL
  for (int i = 0; i < TEAM; i++)
    targets[i] = team[i];
#pragma unroll UNROLLED
  for (int group = 0; group < groups; group++) {
    const real *source = tile + group * GROUP_REALS + lane;
    const nbody_point point = nbody_load_point(source);
    const nbody_vector velocity = nbody_load(source + NBODY_VELOCITY_ROW * NBODY_GROUP);
    FW_UNROLL
    for (int i = 0; i < TEAM; i++)
      nbody_pull_with_jerk(force, targets[i], point, velocity, &found[i]);
  }
  nbody_vector vectors[2 * PADDED];
  memcpy(vectors, found, sizeof vectors);
  const real total = add_over_warp(vectors);
  if (lane < 8 * TEAM && lane % 4 < 3)
    add_exactly<NBODY_LEVELS>(nbody_motion_sums(sums, lane / 8 * stride) + lane / 4 % 2 * 3 + lane % 4,
                              NBODY_MOTION, total);
}

// `own` has the rank's sources. Without guests, `slots` has only its start, and the clock has the count.
template <nbody_form FORM, bool HAS_GUESTS>
static __global__ void __launch_bounds__(SUM_THREADS, 1)
    sum_tiles(const __grid_constant__ nbody_arrays arrays, fw_slab own, fw_slab slots, int sharers) {
  __shared__ real tile[NBODY_MOST_HERMITE_TILE * NBODY_HERMITE_ROWS];
  __shared__ alignas(16) nbody_motion teams[SUM_WARPS][LARGEST_TEAM];
  const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP, passed = blockIdx.x / sharers * arrays.tile;
  const int groups = (min(arrays.tile, (int)own.count - passed) + NBODY_GROUP - 1) / NBODY_GROUP;
  const int first_body = (int)own.first + passed + warp * NBODY_GROUP;

  // The step before is still correcting a few of these, which are read again below.
  nbody_source sources[SOURCES_A_THREAD];
  look_ahead();
  FW_UNROLL
  for (int i = 0; i < SOURCES_A_THREAD; i++)
    if (warp + i * SUM_WARPS < groups)
      sources[i] = nbody_load_source(&arrays, first_body + i * SUM_THREADS, lane);
  fw_await_turn();

  // Each lane fetches one number of the warp's next team, and which body the team after that has in its
  // place, without waiting to learn how far the active ones reach.
  const int stride = SUM_WARPS * sharers, member = lane / NBODY_MOTION % LARGEST_TEAM,
            number = lane % NBODY_MOTION;
  const auto look_up = [&](int slot) {
    slot += member * stride;
    if (HAS_GUESTS)
      return (int)slots.first + min(slot, (int)slots.count - 1);
    return slot < arrays.own.count ? arrays.queue[slot] : 0;
  };
  target_number loaded;
  real guest;
  const auto fetch = [&](int place) {
    if (HAS_GUESTS)
      guest = ((const real *)arrays.targets)[place * NBODY_MOTION + number];
    else
      loaded = load_number(arrays, place, number);
  };
  int slot = warp * sharers + blockIdx.x % sharers;
  const int first_place = look_up(slot);
  int later_place = look_up(slot + LARGEST_TEAM * stride);
  double last_ticks[SOURCES_A_THREAD];
  FW_UNROLL
  for (int i = 0; i < SOURCES_A_THREAD; i++)
    last_ticks[i] =
        warp + i * SUM_WARPS < groups ? arrays.last_tick[first_body + i * SUM_THREADS + lane] : -1;
  const nbody_clock clock = *arrays.clock;
  const nbody_moment moment = nbody_next_moment(&clock);
  const int active = nbody_is_running(&clock) ? clock.active : -1,
            count = HAS_GUESTS ? (int)slots.count : active;
  if (blockIdx.x == 0 && threadIdx.x == 0)
    arrays.tally->summed = active;
  if (slot + member * stride < count)
    fetch(first_place);
  FW_UNROLL
  for (int i = 0; i < SOURCES_A_THREAD; i++)
    if (last_ticks[i] == (double)clock.tick)
      sources[i] = nbody_load_source(&arrays, first_body + i * SUM_THREADS, lane);
  FW_UNROLL
  for (int i = 0; i < SOURCES_A_THREAD; i++)
    if (warp + i * SUM_WARPS < groups)
      nbody_predict(&sources[i], moment, tile + (warp + i * SUM_WARPS) * GROUP_REALS + lane);
  __syncthreads();

  const nbody_force force = nbody_force_of(arrays.law, FORM);
  for (; slot < count; slot += LARGEST_TEAM * stride) {
    __syncwarp();
    if (lane < NBODY_MOTION * LARGEST_TEAM)
      ((real *)teams[warp])[lane] = HAS_GUESTS ? guest : predict_number(loaded, moment, number);
    __syncwarp();
    if (slot + (LARGEST_TEAM + member) * stride < count)
      fetch(later_place);
    later_place = look_up(slot + 2 * LARGEST_TEAM * stride);
    double *sums = nbody_motion_sums(arrays.sums, slots.first + slot);
    if (slot + 3 * stride < count)
      sum_team<FORM, 4>(force, tile, groups, teams[warp], sums, stride);
    else if (slot + 2 * stride < count)
      sum_team<FORM, 3>(force, tile, groups, teams[warp], sums, stride);
    else if (slot + stride < count)
      sum_team<FORM, 2>(force, tile, groups, teams[warp], sums, stride);
    else
      sum_team<FORM, 1>(force, tile, groups, teams[warp], sums, stride);
  }
}

// Blocks should fill the multiprocessors a whole number of times, but each has to predict its tile.
static int count_sharers(int64_t tiles, int multiprocessors) {
  const auto cost = [&](int sharers) {
    return (double)fw_divide_up(tiles * sharers, multiprocessors) * (1.0 / sharers + 0.05);
  };
  int best = 1;
  for (int sharers = 2; sharers <= fw_divide_up(3 * multiprocessors, tiles); sharers++)
    best = cost(sharers) < cost(best) ? sharers : best;
  return best;
}

template <bool HAS_GUESTS>
static fw_status launch_tiles(fw_stream *stream, const nbody_arrays *arrays, fw_slab slots) {
  const fw_slab own = nbody_own_sources(arrays);
  const int64_t tiles = fw_max(fw_divide_up(own.count, arrays->tile), 1);
  const int sharers = count_sharers(tiles, arrays->multiprocessors);
  NBODY_BY_LAW(arrays->law, return fw_launch_early(sum_tiles<FORM, HAS_GUESTS>, tiles * sharers, SUM_THREADS,
                                                   0, stream, *arrays, own, slots, sharers));
}
