// The force sum of many bodies, which takes each pair once.
//
// The warps of a block all hold the same tile of targets in registers, and each takes its own 32 sources. At
// turn k lane l meets source l + k, while the sources' sums pass round the warp by shuffle.
#pragma once

#include "cuda/core/status.h"
#include "cuda/nbody/warp_sums.cuh"
#include "nbody/ring.h"

enum { PAIR_WARPS = 4, PAIR_THREADS = PAIR_WARPS * WARP };

// A part is the meeting of a tile with PAIR_THREADS sources. No sum in single precision may grow longer than
// about a thousand terms.
enum { MOST_PARTS_A_RUN = 32 };

struct alignas(16) shared_point {
  nbody_point point;
};

FW_KERNEL_INLINE void add_to_body(double *sums, int64_t body, double gain, nbody_vector pull) {
  double *sum = nbody_sum_of(sums, body, 0);
  add_exactly(sum, NBODY_LEVEL_STRIDE, gain * pull.x);
  add_exactly(sum + NBODY_GROUP, NBODY_LEVEL_STRIDE, gain * pull.y);
  add_exactly(sum + 2 * NBODY_GROUP, NBODY_LEVEL_STRIDE, gain * pull.z);
}

template <int HELD, bool IS_PLAIN, int TURNS_UNROLLED>
FW_KERNEL_INLINE void meet(const nbody_arrays &arrays, real offset, int first_target, int first_source,
                           int parts, int ring_bodies) {
  __shared__ shared_point passing[PAIR_WARPS][2 * WARP];
  __shared__ real found[PAIR_WARPS][3 * HELD][WARP];
  const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  const nbody_force force = {arrays.law, IS_PLAIN, offset};
  const double gain = nbody_gain(IS_PLAIN);
  const auto load = [&](int body) {
    return nbody_load_point((const real *)arrays.sources + nbody_at(body, 0, NBODY_STEP_ROWS));
  };
  const auto wrap = [&](int body) { return body < ring_bodies ? body : body - ring_bodies; };

  nbody_point targets[HELD];
  nbody_vector on_targets[HELD] = {};
  FW_UNROLL
  for (int i = 0; i < HELD; i++)
    targets[i] = load(first_target + i * WARP + lane);
  int source = first_source + threadIdx.x;
  nbody_point next = load(wrap(source));
  for (int part = 0; part < parts; part++, source += PAIR_THREADS) {
    __syncwarp();
    passing[warp][lane].point = passing[warp][lane + WARP].point = next;
    __syncwarp();
    if (part + 1 < parts)
      next = load(wrap(source + PAIR_THREADS));
    nbody_vector on_source = {};
#pragma unroll TURNS_UNROLLED
    for (int turn = 0; turn < WARP; turn++) {
      const shared_point met = passing[warp][lane + turn];
      FW_UNROLL
      for (int i = 0; i < HELD; i++) {
        const nbody_vector d = nbody_minus(met.point.position, targets[i].position);
        nbody_pull_both(d, nbody_strength(force, d), targets[i].mass, met.point.mass, &on_targets[i],
                        &on_source);
      }
      on_source = {__shfl_sync(ALL_LANES, on_source.x, lane + 1),
                   __shfl_sync(ALL_LANES, on_source.y, lane + 1),
                   __shfl_sync(ALL_LANES, on_source.z, lane + 1)};
    }
    if (source < first_target + HELD * WARP)
      continue; // within a tile, each body has had its side of the pair as a target
    add_to_body(arrays.sums, wrap(source), gain, on_source);
  }

  __syncthreads();
  FW_UNROLL
  for (int i = 0; i < HELD; i++) {
    found[warp][3 * i][lane] = on_targets[i].x;
    found[warp][3 * i + 1][lane] = on_targets[i].y;
    found[warp][3 * i + 2][lane] = on_targets[i].z;
  }
  __syncthreads();
#pragma unroll 3
  for (int row = warp; row < 3 * HELD; row += PAIR_WARPS) {
    const real total =
        (found[0][row][lane] + found[1][row][lane]) + (found[2][row][lane] + found[3][row][lane]);
    add_exactly(nbody_sum_of(arrays.sums, first_target + row / 3 * WARP + lane, row % 3), NBODY_LEVEL_STRIDE,
                gain * total);
  }
}

// The ring's parts are cut into equal runs, whatever the ranks, and a block takes one. As an
// argument, the offset of r^2 costs no register read.
template <int HELD, bool IS_PLAIN, int BLOCKS, int TURNS_UNROLLED>
static __global__ void __launch_bounds__(PAIR_THREADS, BLOCKS)
    sum_runs(const __grid_constant__ nbody_arrays arrays, real offset, nbody_ring ring, nbody_pairs pairs,
             int first_run, int runs) {
  enum { TILE = HELD * WARP, PARTS = TILE / PAIR_THREADS };
  ring.parts_a_meeting = PARTS;
  fw_slab rest = fw_slab_overlap(fw_slab_of(ring.parts, 1, first_run + blockIdx.x, runs), ring.own);
  for (int tile = (int)nbody_row_of(&ring, rest.first); rest.count > 0; tile++) {
    const fw_slab row = nbody_row(&ring, tile);
    const int start = (int)(rest.first - row.first), parts = (int)fw_min(rest.count, row.count - start);
    if (pairs & nbody_pairs_with(&ring, tile + (start + parts - 1) / PARTS))
      meet<HELD, IS_PLAIN, TURNS_UNROLLED>(arrays, offset, tile * TILE, tile * TILE + start * PAIR_THREADS,
                                           parts, (int)ring.tiles * TILE);
    rest = {rest.first + parts, rest.count - parts};
  }
}

template <int HELD> static nbody_ring ring_for(const nbody_arrays *arrays) {
  return nbody_ring_of(arrays, HELD * WARP, HELD / PAIR_WARPS);
}

// BLOCKS share a multiprocessor.
template <int HELD, bool IS_PLAIN, int BLOCKS, int TURNS_UNROLLED>
static fw_status launch_runs(fw_stream *stream, const nbody_arrays *arrays, nbody_pairs pairs) {
  const nbody_ring ring = ring_for<HELD>(arrays);
  const int64_t wave = BLOCKS * arrays->multiprocessors;
  const int runs = (int)fw_min(ring.parts, fw_round_up(fw_divide_up(ring.parts, MOST_PARTS_A_RUN), wave));
  const int first = fw_slab_owner(ring.parts, 1, ring.own.first, runs);
  const int last = fw_slab_owner(ring.parts, 1, ring.own.first + ring.own.count - 1, runs);
  sum_runs<HELD, IS_PLAIN, BLOCKS, TURNS_UNROLLED><<<last - first + 1, PAIR_THREADS, 0, FW_QUEUE(stream)>>>(
      *arrays, nbody_force_of(arrays->law, IS_PLAIN).offset, ring, pairs, first, runs);
  return FW_LAUNCHED();
}
