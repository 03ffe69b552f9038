// Many steps of a few thousand bodies in one launch, where a launch or a barrier would cost more than a step.
//
// A block keeps eight bodies in registers. At each stage it posts their positions on a board, in packets that
// carry the stage's number, and its threads wait for the packets of their sources. Stages use the board's
// two halves in turn: no block can post twice more before all have read.
#pragma once

#include "cuda/core/status.h"
#include "cuda/nbody/warp_sums.cuh"
#include "nbody/updates.h"

enum { FEW_BLOCKS = 3, FEW_WARPS = 4, FEW_THREADS = FEW_WARPS * WARP, PACKETS = sizeof(real) / 4 };

// Three words of a position, and the stage. It is written and read as a whole.
struct alignas(16) packet {
  uint32_t words[3], stage;
};

FW_KERNEL_INLINE void post(packet *to, packet sent) {
  asm volatile("{.reg .b64 l, h; .reg .b128 t; mov.b64 l, {%1, %2}; mov.b64 h, {%3, %4}; mov.b128 t, {l, h};"
               "st.relaxed.gpu.global.b128 [%0], t;}" ::"l"(to),
               "r"(sent.words[0]), "r"(sent.words[1]), "r"(sent.words[2]), "r"(sent.stage));
}

// Looks again unless it has seen this stage: needless looks hold up the packets that are still to come.
FW_KERNEL_INLINE void peek_until(const packet *from, uint32_t stage, packet *seen) {
  asm volatile("{.reg .pred p; .reg .b64 l, h; .reg .b128 t; setp.ne.u32 p, %3, %5;"
               "mov.b64 l, {%0, %1}; mov.b64 h, {%2, %3}; mov.b128 t, {l, h};"
               "@p ld.relaxed.gpu.global.b128 t, [%4];"
               "mov.b128 {l, h}, t; mov.b64 {%0, %1}, l; mov.b64 {%2, %3}, h;}"
               : "+r"(seen->words[0]), "+r"(seen->words[1]), "+r"(seen->words[2]), "+r"(seen->stage)
               : "l"(from), "r"(stage));
}

// Sources `first`, `first + FEW_THREADS` and so on. Those past the last body have no mass.
template <int BATCH>
FW_KERNEL_INLINE void await_sources(const packet *board, const real *masses, int count, int first,
                                    uint32_t stage, nbody_point (&sources)[BATCH]) {
  packet seen[BATCH][PACKETS];
  FW_UNROLL
  for (int i = 0; i < BATCH; i++) {
    const bool is_body = first + i * FEW_THREADS < count;
    sources[i].mass = is_body ? masses[first + i * FEW_THREADS] : 0;
    FW_UNROLL
    for (int k = 0; k < PACKETS; k++)
      seen[i][k] = {{}, is_body ? 0 : stage};
  }
  for (bool have_come = false; !have_come;) {
    FW_UNROLL
    for (int i = 0; i < BATCH * PACKETS; i++)
      peek_until(board + i % PACKETS * count + first + i / PACKETS * FEW_THREADS, stage,
                 &seen[i / PACKETS][i % PACKETS]);
    have_come = true;
    FW_UNROLL
    for (int i = 0; i < BATCH * PACKETS; i++)
      have_come &= seen[i / PACKETS][i % PACKETS].stage == stage;
  }
  FW_UNROLL
  for (int i = 0; i < BATCH; i++) {
    uint32_t words[3 * PACKETS];
    FW_UNROLL
    for (int word = 0; word < 3 * PACKETS; word++)
      words[word] = seen[i][word / 3].words[word % 3];
    memcpy(&sources[i].position, words, sizeof words);
  }
}

template <nbody_form FORM, int BATCH>
static __global__ void __launch_bounds__(FEW_THREADS, FEW_BLOCKS)
    run_few(const __grid_constant__ nbody_arrays arrays, const __grid_constant__ nbody_scheme scheme,
            int steps) {
  extern __shared__ real masses[];
  __shared__ union alignas(16) {
    real coordinates[WARP_VECTORS][4];
    uint32_t words[WARP_VECTORS][4 * PACKETS];
  } targets;
  __shared__ real found[FEW_WARPS][WARP];
  const nbody_force force = nbody_force_of(arrays.law, FORM);
  const int count = (int)arrays.count, lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  for (int source = threadIdx.x; source < count; source += FEW_THREADS)
    masses[source] = (real)arrays.mass[source]; // for this thread alone

  // The first warp moves the bodies, with a coordinate where add_over_warp leaves it.
  const int held = lane / 4, axis = lane % 4, body = blockIdx.x * WARP_VECTORS + held;
  const bool is_mover = warp == 0 && axis < 3 && body < count;
  nbody_coordinate c = {};
  if (is_mover)
    c = nbody_load_coordinate(&arrays, nbody_at(body, axis, 3));

  for (int stage = 1, index = 0; stage <= steps * scheme.stage_count; stage++) {
    packet *board = (packet *)arrays.board + stage % 2 * PACKETS * count;
    if (warp == 0) {
      targets.coordinates[held][axis] = (real)nbody_take_stage(&scheme.stages[index], stage > 1, &c);
      __syncwarp();
      if (axis < PACKETS && body < count) {
        const uint32_t *words = targets.words[held] + 3 * axis;
        post(board + axis * count + body, {{words[0], words[1], words[2]}, (uint32_t)stage});
      }
    }
    index = index + 1 < scheme.stage_count ? index + 1 : 0;
    __syncthreads();

    nbody_vector sums[WARP_VECTORS] = {};
    for (int first = threadIdx.x; first < count; first += BATCH * FEW_THREADS) {
      nbody_point sources[BATCH];
      await_sources(board, masses, count, first, stage, sources);
      FW_UNROLL
      for (int i = 0; i < WARP_VECTORS; i++) {
        const real *target = targets.coordinates[i];
        FW_UNROLL
        for (int k = 0; k < BATCH; k++)
          nbody_pull(force, {target[0], target[1], target[2]}, sources[k], &sums[i]);
      }
    }
    __syncwarp();
    found[warp][lane] = add_over_warp(sums);
    __syncthreads();
    if (is_mover)
      c.acceleration =
          nbody_strength_gain(FORM) * ((found[0][lane] + found[1][lane]) + (found[2][lane] + found[3][lane]));
  }

  if (is_mover) {
    const nbody_stage closing = nbody_closing_stage(&scheme);
    nbody_take_stage(&closing, true, &c);
    nbody_store_coordinate(&arrays, nbody_at(body, axis, 3), c);
  }
}

// A thread waits for BATCH sources at a time.
template <nbody_form FORM, int BATCH>
static fw_status launch_few(fw_stream *stream, const nbody_arrays *arrays, const nbody_scheme *scheme,
                            int steps) {
  void *arguments[] = {(void *)arrays, (void *)scheme, &steps};
  FW_CUDA_TRY(cudaMemsetAsync(arrays->board, 0, arrays->count * NBODY_BOARD_BYTES, FW_QUEUE(stream)));
  // Blocks wait for each other, so all must be resident: this launch fails where they cannot be.
  FW_CUDA_TRY(cudaLaunchCooperativeKernel(run_few<FORM, BATCH>, fw_divide_up(arrays->count, WARP_VECTORS),
                                          FEW_THREADS, arguments, arrays->count * sizeof(real),
                                          FW_QUEUE(stream)));
  return FW_OK;
}
