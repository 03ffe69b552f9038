// Many of Hermite's steps of about a thousand bodies in one launch, where two kernels a step would be all
// latency.
//
// Every block keeps a replica of the whole system in shared memory, and corrects all active bodies in it.
// Only the sums are shared out, a body at a time, and posted on a board. No place on that is used twice in a
// launch, so a block that has had nothing to post may fall behind.
#pragma once

#include "cuda/core/status.h"
#include "cuda/nbody/warp_sums.cuh"
#include "nbody/hermite_updates.h"

#include <cooperative_groups.h>

enum { REPLICA_WARPS = 8, REPLICA_THREADS = REPLICA_WARPS * WARP };

// The board starts as bytes of this. They make a NaN that no arithmetic gives.
enum { UNPOSTED = -1 };

FW_KERNEL_INLINE void post_sum(double *to, double sum) {
  asm volatile("st.relaxed.gpu.global.f64 [%0], %1;" ::"l"(to), "d"(sum));
}

FW_KERNEL_INLINE void await_sums(const double *from, double sums[NBODY_MOTION]) {
  for (bool have_come = false; !have_come;) {
    FW_UNROLL
    for (int i = 0; i < NBODY_MOTION; i += 2)
      asm volatile("ld.relaxed.gpu.global.v2.f64 {%0, %1}, [%2];"
                   : "=d"(sums[i]), "=d"(sums[i + 1])
                   : "l"(from + i));
    have_come = true;
    FW_UNROLL
    for (int i = 0; i < NBODY_MOTION; i++)
      have_come &= __double_as_longlong(sums[i]) != UNPOSTED;
  }
}

// Past the system's padding, a replica gets zeros.
template <int HELD>
FW_KERNEL_INLINE void copy_state(const nbody_arrays &to, const nbody_arrays &from, bool is_to_replica) {
  const nbody_hermite_state targets = nbody_hermite_state_of(&to), origins = nbody_hermite_state_of(&from);
  const int padded = (int)fw_round_up(from.count, NBODY_GROUP);
  FW_UNROLL
  for (int i = 0; i < NBODY_HERMITE_ARRAYS; i++) {
    const int rows = nbody_rows_in_state(i);
    for (int at = threadIdx.x; at < rows * (is_to_replica ? HELD * REPLICA_THREADS : padded);
         at += REPLICA_THREADS)
      targets.arrays[i][at] = at < rows * padded ? origins.arrays[i][at] : 0;
  }
}

// In the same order in every block. Returns how many they are.
template <int HELD> FW_KERNEL_INLINE int list_due(const nbody_arrays &replica, int64_t tick, uint16_t *list) {
  __shared__ alignas(16) int in_warp[REPLICA_WARPS];
  const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  const double longest = (double)(tick & -tick);
  unsigned due[HELD];
  int found = 0, slot = 0, active = 0;
  FW_UNROLL
  for (int i = 0; i < HELD; i++) {
    const int body = i * REPLICA_THREADS + threadIdx.x;
    due[i] = __ballot_sync(ALL_LANES, (body < (int)replica.count) & (replica.step[body] <= longest));
    found += __popc(due[i]);
  }
  in_warp[warp] = found;
  __syncthreads();
  FW_UNROLL
  for (int other = 0; other < REPLICA_WARPS; other++) {
    slot += other < warp ? in_warp[other] : 0;
    active += in_warp[other];
  }
  FW_UNROLL
  for (int i = 0; i < HELD; i++) {
    if (due[i] >> lane & 1)
      list[slot + __popc(due[i] & ((1u << lane) - 1))] = i * REPLICA_THREADS + threadIdx.x;
    slot += __popc(due[i]);
  }
  __syncthreads();
  return active;
}

struct predicted_body {
  nbody_motion motion;
  real mass;
};

FW_KERNEL_INLINE predicted_body predict_body(const nbody_arrays &replica, nbody_moment moment, int body) {
  const nbody_source source = nbody_load_source(&replica, body & -NBODY_GROUP, body & (NBODY_GROUP - 1));
  return {nbody_predict_motion(source.paths, nbody_elapsed(moment, source.last_tick)), (real)source.mass};
}

// `found` must be another than the block's last.
template <nbody_form FORM, int HELD>
FW_KERNEL_INLINE void post_pull(const nbody_arrays &replica, nbody_moment moment,
                                const predicted_body (&sources)[HELD], int body,
                                real (&found)[REPLICA_WARPS][8], double *place) {
  const nbody_force force = nbody_force_of(replica.law, FORM);
  const nbody_motion target = predict_body(replica, moment, body).motion;
  const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  nbody_motion sum = {};
  FW_UNROLL
  for (int i = 0; i < HELD; i++) {
    const real mass = i * REPLICA_THREADS + threadIdx.x == body ? 0 : sources[i].mass;
    nbody_pull_with_jerk(force, target, {sources[i].motion.value, mass}, sources[i].motion.rate, &sum);
  }
  nbody_vector vectors[2] = {sum.value, sum.rate};
  const real of_warp = add_over_warp(vectors);
  if (lane < 8)
    found[warp][lane] = of_warp;
  __syncthreads();
  if (warp == REPLICA_WARPS - 1 && lane < NBODY_MOTION) {
    const auto pair = [&](int first) {
      return (double)found[first][lane + lane / 3] + (double)found[first + 1][lane + lane / 3];
    };
    post_sum(place + lane, NBODY_MOTION_GAIN * ((pair(0) + pair(2)) + (pair(4) + pair(6))));
  }
  __syncwarp();
}

// A thread predicts HELD of the bodies.
template <nbody_form FORM, int HELD>
static __global__ void __launch_bounds__(REPLICA_THREADS, 1)
    step_replicas(const __grid_constant__ nbody_arrays arrays) {
  extern __shared__ double replica_state[];
  __shared__ uint16_t list[HELD * REPLICA_THREADS];
  __shared__ real found[2][REPLICA_WARPS][8];
  __shared__ int lowest_rungs[2], stuck; // steps use the first two in turn
  nbody_arrays replica = arrays;
  nbody_place_state(&replica, replica_state, HELD * REPLICA_THREADS);
  nbody_clock clock = *arrays.clock;
  copy_state<HELD>(replica, arrays, true);
  lowest_rungs[threadIdx.x % 2] = NBODY_RUNGS - 1;
  stuck = 0;
  cooperative_groups::this_grid().sync(); // before the first block can write the state back
  for (int body = threadIdx.x; body < arrays.count && !clock.only_evaluates; body += REPLICA_THREADS)
    atomicMin(&lowest_rungs[0], nbody_rung_of((int64_t)replica.step[body]));
  __syncthreads();

  for (int turn = 0, posted = 0; nbody_is_running(&clock) && posted + arrays.count <= NBODY_BOARD_SLOTS;
       turn ^= 1) {
    clock.next_tick = clock.only_evaluates ? NBODY_TICKS : nbody_tick_after(clock.tick, lowest_rungs[turn]);
    if (threadIdx.x == 0)
      lowest_rungs[turn ^ 1] = NBODY_RUNGS - 1;
    const nbody_moment moment = nbody_next_moment(&clock);
    const int active = list_due<HELD>(replica, clock.next_tick, list);
    double *board = (double *)arrays.board + posted * NBODY_MOTION;
    if (blockIdx.x < active) {
      predicted_body sources[HELD];
      FW_UNROLL
      for (int i = 0; i < HELD; i++)
        sources[i] = predict_body(replica, moment, i * REPLICA_THREADS + threadIdx.x);
      for (int slot = blockIdx.x, half = 0; slot < active; slot += gridDim.x, half ^= 1)
        post_pull<FORM>(replica, moment, sources, list[slot], found[half], board + slot * NBODY_MOTION);
    }

    // The active bodies had the lowest rungs, and still have.
    for (int slot = threadIdx.x; slot < active; slot += REPLICA_THREADS) {
      const int body = list[slot];
      const nbody_mover mover = nbody_load_mover(&replica, body);
      double sums[NBODY_MOTION];
      await_sums(board + slot * NBODY_MOTION, sums);
      const nbody_correction now = nbody_correct(&clock, &mover, sums);
      const int64_t step = nbody_end_step(&replica, &clock, body, mover.step, sums, &now);
      atomicMin(&lowest_rungs[turn ^ 1], nbody_rung_of(fw_max(step, 1)));
      if (step == 0)
        atomicMax(&stuck, body + 1);
    }
    __syncthreads();
    posted += active;
    clock.steps_left--;
    clock.body_steps += active;
    clock.stuck = stuck;
    clock.tick = clock.only_evaluates ? clock.tick : clock.next_tick;
  }

  if (blockIdx.x > 0)
    return;
  copy_state<HELD>(arrays, replica, false);
  if (threadIdx.x == 0) {
    arrays.clock->tick = clock.tick;
    arrays.clock->steps_left = clock.steps_left;
    arrays.clock->body_steps = clock.body_steps;
    arrays.clock->stuck = clock.stuck;
  }
}

static int held_in_replicas(const nbody_arrays *arrays) {
  return (int)fw_round_up(fw_divide_up(arrays->count, REPLICA_THREADS), 2);
}

static size_t replica_bytes(const nbody_arrays *arrays) {
  return held_in_replicas(arrays) * REPLICA_THREADS * NBODY_STATE_ROWS * sizeof(double);
}

static bool can_replicate(const nbody_arrays *arrays) {
  enum { OTHER_BYTES = 5000 }; // of the kernel's shared memory
  int device = 0, most_bytes = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&most_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
  // Ranks must not be able to share the system, since that rounds otherwise.
  return arrays->count <=
             fw_min(NBODY_MOST_IN_GPU_REPLICAS, NBODY_FEW_A_MULTIPROCESSOR * arrays->multiprocessors) &&
         replica_bytes(arrays) + OTHER_BYTES <= (size_t)most_bytes;
}

static fw_status run_replicas(fw_stream *stream, const nbody_arrays *arrays) {
  void (*kernel)(nbody_arrays);
  const int held = held_in_replicas(arrays);
  NBODY_BY_LAW(arrays->law, kernel = held == 2   ? step_replicas<FORM, 2>
                                     : held == 4 ? step_replicas<FORM, 4>
                                                 : step_replicas<FORM, 6>);
  FW_CUDA_TRY(
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)replica_bytes(arrays)));
  FW_CUDA_TRY(cudaMemsetAsync(arrays->board, UNPOSTED, NBODY_BOARD_SLOTS * NBODY_MOTION * sizeof(double),
                              FW_QUEUE(stream)));
  void *arguments[] = {(void *)arrays};
  // Blocks wait for each other, so all must be resident: this launch fails where they cannot be.
  FW_CUDA_TRY(cudaLaunchCooperativeKernel(kernel, arrays->multiprocessors, REPLICA_THREADS, arguments,
                                          replica_bytes(arrays), FW_QUEUE(stream)));
  return FW_OK;
}
