// Many of Hermite's steps of about a thousand bodies in one launch, where two kernels a step would be all
// latency.
//
// Every block keeps a replica of the whole system in shared memory, and corrects all active bodies in it.
// Only the sums are shared out: a block predicts one tile of sources, and each of its warps takes an active
// body against that and posts the result on a board. No place on the board is used twice in a launch, so a
// block that has had nothing to post may fall behind.
#pragma once

#include "cuda/core/status.h"
#include "cuda/nbody/warp_sums.cuh"
#include "nbody/hermite_updates.h"

#include <cooperative_groups.h>

enum {
  REPLICA_WARPS = 8,
  REPLICA_THREADS = REPLICA_WARPS * WARP, // and the bodies in a tile
  MOST_TILES = NBODY_MOST_IN_GPU_REPLICAS / REPLICA_THREADS,
  SUM_PAIRS = NBODY_MOTION / 2,
};

// The board starts as bytes of this. They make a NaN that no arithmetic gives.
enum { UNPOSTED = -1 };

// A step's part of the board, as [tile][SUM_PAIRS][active][2].
struct step_board {
  double *sums;
  int tiles, active;

  __device__ double *at(int tile, int pair, int slot) const {
    return sums + 2 * ((tile * SUM_PAIRS + pair) * active + slot);
  }
};

FW_KERNEL_INLINE void await_sums(step_board board, int slot, double sums[NBODY_MOTION]) {
  double parts[MOST_TILES][NBODY_MOTION] = {};
  for (bool have_come = false; !have_come;) {
    FW_UNROLL
    for (int i = 0; i < MOST_TILES * SUM_PAIRS; i++) {
      double *pair = &parts[i / SUM_PAIRS][i % SUM_PAIRS * 2];
      asm volatile("{.reg .pred p; setp.lt.s32 p, %3, %4; @p ld.relaxed.gpu.global.v2.f64 {%0, %1}, [%2];}"
                   : "+d"(pair[0]), "+d"(pair[1])
                   : "l"(board.at(0, i, slot)), "r"(i / SUM_PAIRS), "r"(board.tiles));
    }
    unsigned highest = 0;
    FW_UNROLL
    for (int i = 0; i < MOST_TILES * NBODY_MOTION; i++)
      highest = max(highest, (unsigned)__double2hiint(parts[i / NBODY_MOTION][i % NBODY_MOTION]));
    have_come = highest != (unsigned)UNPOSTED;
  }
  static_assert(MOST_TILES == 5);
  FW_UNROLL
  for (int i = 0; i < NBODY_MOTION; i++)
    sums[i] = ((parts[0][i] + parts[1][i]) + parts[4][i]) + (parts[2][i] + parts[3][i]);
}

// The system's padding reaches as far as a replica's.
static_assert(NBODY_MOST_TILE % REPLICA_THREADS == 0);

FW_KERNEL_INLINE void copy_state(const nbody_arrays &to, const nbody_arrays &from, int tiles) {
  const nbody_hermite_state targets = nbody_hermite_state_of(&to), origins = nbody_hermite_state_of(&from);
  FW_UNROLL
  for (int i = 0; i < NBODY_HERMITE_ARRAYS; i++)
    for (int at = threadIdx.x; at < nbody_rows_in_state(i) * tiles * REPLICA_THREADS; at += REPLICA_THREADS)
      targets.arrays[i][at] = origins.arrays[i][at];
}

// In the same order in every block. Returns how many they are, after a barrier.
FW_KERNEL_INLINE int list_due(const nbody_arrays &replica, int64_t tick, uint16_t *list) {
  __shared__ alignas(16) int in_warp[REPLICA_WARPS];
  const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, count = (int)replica.count;
  const double longest = (double)(tick & -tick);
  int places[MOST_TILES], found = 0, first = 0, active = 0;
  FW_UNROLL
  for (int i = 0; i < MOST_TILES; i++) {
    const int body = i * REPLICA_THREADS + threadIdx.x;
    const bool is_due = (body < count) & (replica.step[min(body, count - 1)] <= longest);
    const unsigned due = __ballot_sync(ALL_LANES, is_due);
    places[i] = is_due ? found + __popc(due & ((1u << lane) - 1)) : NBODY_MOST_IN_GPU_REPLICAS;
    found += __popc(due);
  }
  in_warp[warp] = found;
  __syncthreads();
  FW_UNROLL
  for (int other = 0; other < REPLICA_WARPS; other++) {
    first += other < warp ? in_warp[other] : 0;
    active += in_warp[other];
  }
  // The others all go to one spare place, which is quicker than a branch.
  FW_UNROLL
  for (int i = 0; i < MOST_TILES; i++)
    list[min(first + places[i], NBODY_MOST_IN_GPU_REPLICAS)] = i * REPLICA_THREADS + threadIdx.x;
  __syncthreads();
  return active;
}

// By a warp. `sources` are those of `tile`.
template <nbody_form FORM>
FW_KERNEL_INLINE void post_pull(const nbody_arrays &replica, nbody_moment moment, const real *sources,
                                int tile, int body, step_board board, int slot) {
  const nbody_force force = nbody_force_of(replica.law, FORM);
  const nbody_source own = nbody_load_source(&replica, body & -NBODY_GROUP, body & (NBODY_GROUP - 1));
  const nbody_motion target = nbody_predict_motion(own.paths, nbody_elapsed(moment, own.last_tick));
  const int lane = threadIdx.x % WARP;
  nbody_motion sum = {};
  FW_UNROLL
  for (int group = 0; group < REPLICA_WARPS; group++) {
    const real *source = sources + group * NBODY_HERMITE_ROWS * NBODY_GROUP + lane;
    nbody_pull_with_jerk(force, target, nbody_load_point(source),
                         nbody_load(source + NBODY_VELOCITY_ROW * NBODY_GROUP), &sum);
  }
  nbody_vector vectors[2] = {sum.value, sum.rate};
  const double total = NBODY_MOTION_GAIN * (double)add_over_warp(vectors);
  const int number = lane - lane / 4;
  if (lane < 8 && lane % 4 < 3)
    asm volatile("st.relaxed.gpu.global.f64 [%0], %1;" ::"l"(board.at(tile, number / 2, slot) + number % 2),
                 "d"(total));
  __syncwarp();
}

// The grid is a whole number of blocks for each tile.
template <nbody_form FORM>
static __global__ void __launch_bounds__(REPLICA_THREADS, 1)
    step_replicas(const __grid_constant__ nbody_arrays arrays, int tiles) {
  extern __shared__ double replica_state[];
  __shared__ real sources[REPLICA_THREADS * NBODY_HERMITE_ROWS];
  __shared__ uint16_t list[NBODY_MOST_IN_GPU_REPLICAS + 1];
  __shared__ int lowest_rungs[2], stuck; // steps use the first two in turn
  nbody_arrays replica = arrays;
  nbody_place_state(&replica, replica_state, tiles * REPLICA_THREADS);
  nbody_clock clock = *arrays.clock;
  copy_state(replica, arrays, tiles);
  lowest_rungs[threadIdx.x % 2] = NBODY_RUNGS - 1;
  stuck = 0;
  cooperative_groups::this_grid().sync(); // before the first block can write the state back
  for (int body = threadIdx.x; body < arrays.count && !clock.only_evaluates; body += REPLICA_THREADS)
    atomicMin(&lowest_rungs[0], nbody_rung_of((int64_t)replica.step[body]));
  __syncthreads();

  const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  const int tile = blockIdx.x % tiles, sharers = gridDim.x / tiles;
  // The first warps have the most to correct, so the last ones sum first.
  const int first_slot = (REPLICA_WARPS - 1 - warp) * sharers + blockIdx.x / tiles;
  const int last_start = NBODY_BOARD_SLOTS - tiles * (int)arrays.count;
  for (int turn = 0, posted = 0; nbody_is_running(&clock) && posted <= last_start; turn ^= 1) {
    clock.next_tick = clock.only_evaluates ? NBODY_TICKS : nbody_tick_after(clock.tick, lowest_rungs[turn]);
    lowest_rungs[turn ^ 1] = NBODY_RUNGS - 1;
    const nbody_moment moment = nbody_next_moment(&clock);
    const nbody_source source =
        nbody_load_source(&replica, tile * REPLICA_THREADS + warp * NBODY_GROUP, lane);
    nbody_predict(&source, moment, sources + warp * NBODY_HERMITE_ROWS * NBODY_GROUP + lane);
    const step_board board = {(double *)arrays.board + posted * NBODY_MOTION, tiles,
                              list_due(replica, clock.next_tick, list)};
    for (int slot = first_slot; slot < board.active; slot += REPLICA_WARPS * sharers)
      post_pull<FORM>(replica, moment, sources, tile, list[slot], board, slot);

    // A body's sums come only after this block has read what it needs of it. The active bodies had the lowest
    // rungs, and still have.
    for (int slot = threadIdx.x; slot < board.active; slot += REPLICA_THREADS) {
      const int body = list[slot];
      const nbody_mover mover = nbody_load_mover(&replica, body);
      double sums[NBODY_MOTION];
      await_sums(board, slot, sums);
      const nbody_correction now = nbody_correct(&clock, &mover, sums);
      const int64_t step = nbody_end_step(&replica, &clock, body, mover.step, sums, &now);
      atomicMin(&lowest_rungs[turn ^ 1], nbody_rung_of(fw_max(step, 1)));
      if (step == 0)
        atomicMax(&stuck, body + 1);
    }
    __syncthreads();
    posted += tiles * board.active;
    clock.steps_left--;
    clock.body_steps += board.active;
    clock.stuck = stuck;
    clock.tick = clock.only_evaluates ? clock.tick : clock.next_tick;
  }

  if (blockIdx.x > 0)
    return;
  copy_state(arrays, replica, tiles);
  if (threadIdx.x == 0) {
    arrays.clock->tick = clock.tick;
    arrays.clock->steps_left = clock.steps_left;
    arrays.clock->body_steps = clock.body_steps;
    arrays.clock->stuck = clock.stuck;
  }
}

static int replica_bytes(const nbody_arrays *arrays) {
  return (int)(fw_round_up(arrays->count, REPLICA_THREADS) * NBODY_STATE_ROWS * sizeof(double));
}

static bool can_replicate(const nbody_arrays *arrays) {
  enum { OTHER_BYTES = 18000 }; // of the kernel's shared memory
  int device = 0, most_bytes = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&most_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
  // Ranks must not be able to share the system, since that rounds otherwise.
  return arrays->count <=
             fw_min(NBODY_MOST_IN_GPU_REPLICAS, NBODY_FEW_A_MULTIPROCESSOR * arrays->multiprocessors) &&
         replica_bytes(arrays) + OTHER_BYTES <= most_bytes;
}

static fw_status run_replicas(fw_stream *stream, const nbody_arrays *arrays) {
  void (*kernel)(nbody_arrays, int);
  NBODY_BY_LAW(arrays->law, kernel = step_replicas<FORM>);
  int tiles = (int)fw_divide_up(arrays->count, REPLICA_THREADS);
  void *arguments[] = {(void *)arrays, &tiles};
  FW_CUDA_TRY(
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, replica_bytes(arrays)));
  FW_CUDA_TRY(cudaMemsetAsync(arrays->board, UNPOSTED, NBODY_BOARD_SLOTS * NBODY_MOTION * sizeof(double),
                              FW_QUEUE(stream)));
  // Blocks wait for each other, so all must be resident: this launch fails where they cannot be.
  FW_CUDA_TRY(cudaLaunchCooperativeKernel(kernel, arrays->multiprocessors / tiles * tiles, REPLICA_THREADS,
                                          arguments, replica_bytes(arrays), FW_QUEUE(stream)));
  return FW_OK;
}
