// Sums over many bodies that take each pair once.
//
// The warps of a block all hold the same tile of targets in registers, and each takes its own 32 sources. At
// turn k lane l meets source l + k, while the sources' sums pass round the warp by shuffle.
//
// `Terms` says what is summed: its FORM, and ROWS numbers a body with LEVELS to each; and it has `load`,
// `add_pair` and `gain`.
#pragma once

#include "cuda/core/early_launch.cuh"
#include "cuda/nbody/warp_sums.cuh"
#include "nbody/ring.h"

enum { PAIR_WARPS = 4, PAIR_THREADS = PAIR_WARPS * WARP };

// A part is the meeting of a tile with PAIR_THREADS sources. No sum in single precision may grow longer than
// about a thousand terms.
enum { MOST_PARTS_A_RUN = 32 };

struct alignas(16) shared_point {
  nbody_point point;
};

template <typename Terms> FW_KERNEL_INLINE void add_to_body(double *sums, int64_t body, int row, real value) {
  add_exactly<Terms::LEVELS>(sums + nbody_at(body, row, Terms::ROWS * Terms::LEVELS),
                             Terms::ROWS * NBODY_GROUP, Terms::gain() * value);
}

template <typename Terms, int HELD, int TURNS_UNROLLED>
FW_KERNEL_INLINE void meet(const nbody_arrays &arrays, nbody_force force, int first_target, int first_source,
                           int parts, int ring_bodies) {
  enum { ROWS = Terms::ROWS };
  __shared__ shared_point passing[PAIR_WARPS][2 * WARP];
  __shared__ real found[PAIR_WARPS][ROWS * HELD][WARP];
  const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  const auto wrap = [&](int body) { return body < ring_bodies ? body : body - ring_bodies; };

  nbody_point targets[HELD];
  real on_targets[HELD][ROWS] = {};
  FW_UNROLL
  for (int i = 0; i < HELD; i++)
    targets[i] = Terms::load(arrays, first_target + i * WARP + lane);
  int source = first_source + threadIdx.x;
  nbody_point next = Terms::load(arrays, wrap(source));
  for (int part = 0; part < parts; part++, source += PAIR_THREADS) {
    __syncwarp();
    passing[warp][lane].point = passing[warp][lane + WARP].point = next;
    __syncwarp();
    if (part + 1 < parts)
      next = Terms::load(arrays, wrap(source + PAIR_THREADS));
    real on_source[ROWS] = {};
#pragma unroll TURNS_UNROLLED
    for (int turn = 0; turn < WARP; turn++) {
      const shared_point met = passing[warp][lane + turn];
      const int itself = turn == 0 ? (source - first_target) / WARP : -1;
      FW_UNROLL
      for (int i = 0; i < HELD; i++)
        Terms::add_pair(force, targets[i], met.point, i == itself, on_targets[i], on_source);
      FW_UNROLL
      for (int row = 0; row < ROWS; row++)
        on_source[row] = __shfl_sync(ALL_LANES, on_source[row], lane + 1);
    }
    if (source < first_target + HELD * WARP)
      continue; // within a tile, each body has had its side of the pair as a target
    FW_UNROLL
    for (int row = 0; row < ROWS; row++)
      add_to_body<Terms>(arrays.sums, wrap(source), row, on_source[row]);
  }

  __syncthreads();
  FW_UNROLL
  for (int row = 0; row < ROWS * HELD; row++)
    found[warp][row][lane] = on_targets[row / ROWS][row % ROWS];
  __syncthreads();
#pragma unroll 3
  for (int row = warp; row < ROWS * HELD; row += PAIR_WARPS)
    add_to_body<Terms>(arrays.sums, first_target + row / ROWS * WARP + lane, row % ROWS,
                       (found[0][row][lane] + found[1][row][lane]) +
                           (found[2][row][lane] + found[3][row][lane]));
}

// The ring's parts are cut into equal runs, whatever the ranks, and a block takes one. As an argument, the
// force's numbers cost no register reads.
template <typename Terms, int HELD, int BLOCKS, int TURNS_UNROLLED>
static __global__ void __launch_bounds__(PAIR_THREADS, BLOCKS)
    sum_runs(const __grid_constant__ nbody_arrays arrays, nbody_force force, nbody_ring ring,
             nbody_pairs pairs, int first_run, int runs) {
  enum { TILE = HELD * WARP, PARTS = TILE / PAIR_THREADS };
  ring.parts_a_meeting = PARTS;
  force.form = Terms::FORM;
  fw_slab rest = fw_slab_overlap(fw_slab_of(ring.parts, 1, first_run + blockIdx.x, runs), ring.own);
  int tile = (int)nbody_row_of(&ring, rest.first);
  fw_await_earlier_kernels();
  for (; rest.count > 0; tile++) {
    const fw_slab row = nbody_row(&ring, tile);
    const int start = (int)(rest.first - row.first), parts = (int)fw_min(rest.count, row.count - start);
    if (pairs & nbody_pairs_with(&ring, tile + (start + parts - 1) / PARTS))
      meet<Terms, HELD, TURNS_UNROLLED>(arrays, force, tile * TILE, tile * TILE + start * PAIR_THREADS, parts,
                                        (int)ring.tiles * TILE);
    rest = {rest.first + parts, rest.count - parts};
  }
}

template <int HELD> static nbody_ring ring_for(const nbody_arrays *arrays) {
  return nbody_ring_of(arrays, HELD * WARP, HELD / PAIR_WARPS);
}

// BLOCKS share a multiprocessor.
template <typename Terms, int HELD, int BLOCKS, int TURNS_UNROLLED>
static fw_status launch_runs(fw_stream *stream, const nbody_arrays *arrays, nbody_pairs pairs) {
  const nbody_ring ring = ring_for<HELD>(arrays);
  if (ring.own.count == 0)
    return FW_OK;
  const int64_t wave = BLOCKS * arrays->multiprocessors;
  const int runs = (int)fw_min(ring.parts, fw_round_up(fw_divide_up(ring.parts, MOST_PARTS_A_RUN), wave));
  const int first = fw_slab_owner(ring.parts, 1, ring.own.first, runs);
  const int last = fw_slab_owner(ring.parts, 1, ring.own.first + ring.own.count - 1, runs);
  return fw_launch_early(sum_runs<Terms, HELD, BLOCKS, TURNS_UNROLLED>, last - first + 1, PAIR_THREADS, 0,
                         stream, *arrays, nbody_force_of(arrays->law, Terms::FORM), ring, pairs, first, runs);
}
