// A block step is two chained kernels. The number of active bodies is known only on the device, so their
// grids have fixed sizes.
#include "cuda/nbody/hermite_replicas.cuh"
#include "cuda/nbody/hermite_sums.cuh"

enum { THREADS = 128 };

static __global__ void __launch_bounds__(THREADS)
    list_active(const __grid_constant__ nbody_arrays arrays, fw_slab listed) {
  const int at = blockIdx.x * THREADS + threadIdx.x, number = at % NBODY_MOTION;
  if (at < listed.count * NBODY_MOTION)
    ((real *)arrays.targets)[listed.first * NBODY_MOTION + at] =
        predict_number(load_number(arrays, arrays.queue[at / NBODY_MOTION], number),
                       nbody_next_moment(arrays.clock), number);
}

// The sums predict their own sources.
static fw_status predict(fw_stream *stream, const nbody_arrays *arrays, fw_slab listed) {
  if (listed.count > 0)
    list_active<<<fw_divide_up(listed.count * NBODY_MOTION, THREADS), THREADS, 0, FW_QUEUE(stream)>>>(*arrays,
                                                                                                      listed);
  return FW_LAUNCHED();
}

static fw_status sum_active(fw_stream *stream, const nbody_arrays *arrays, int64_t first_slot) {
  return launch_tiles<false>(stream, arrays, {first_slot});
}

static fw_status sum_guests(fw_stream *stream, const nbody_arrays *arrays, fw_slab slots) {
  return slots.count > 0 ? launch_tiles<true>(stream, arrays, slots) : FW_OK;
}

// Adds a block's bodies on each rung to the tally. The last block to come gets all, and returns true.
FW_KERNEL_INLINE bool pool_rungs(nbody_tally *tally, int blocks, int *on_rung) {
  const int rung = threadIdx.x;
  if (rung < NBODY_RUNGS && on_rung[rung])
    atomicAdd(&tally->on_rung[rung], on_rung[rung]);
  __threadfence();
  __syncthreads();
  if (!__syncthreads_or(threadIdx.x == 0 && atomicInc(&tally->blocks, blocks - 1) == blocks - 1))
    return false;
  __threadfence();
  if (rung < NBODY_RUNGS)
    on_rung[rung] = atomicExch(&tally->on_rung[rung], 0);
  __syncthreads();
  return true;
}

// What nbody_sort_queue and nbody_aim_clock do, with a thread for each rung. `end` is the old end of that.
FW_KERNEL_INLINE void requeue(const nbody_arrays &arrays, const nbody_clock &clock, int end, int *on_rung,
                              int own_entry) {
  enum { AT_ONCE = 8 };
  const int rung = threadIdx.x;
  int start = 0;
  FW_UNROLL
  for (int lower = 0; lower < NBODY_RUNGS; lower++)
    start += lower < rung ? on_rung[lower] : 0;
  if (rung <= nbody_rung_of(clock.next_tick))
    arrays.clock->ends[rung] = end = start + on_rung[rung];
  const int lowest = __syncthreads_count(rung < NBODY_RUNGS - 1 && end == 0);
  const int64_t later_tick = nbody_tick_after(clock.next_tick, lowest);
  if (rung == nbody_rung_of(later_tick)) {
    arrays.clock->tick = clock.next_tick;
    arrays.clock->next_tick = later_tick;
    arrays.clock->active = end;
  }
  if (rung < NBODY_RUNGS)
    on_rung[rung] = start;
  __syncthreads();
  for (int first = threadIdx.x; first < clock.active; first += AT_ONCE * THREADS) {
    int entries[AT_ONCE] = {own_entry};
    FW_UNROLL
    for (int i = 0; i < AT_ONCE; i++)
      if (clock.active > THREADS && first + i * THREADS < clock.active)
        entries[i] = __ldcg(arrays.entries + first + i * THREADS);
    FW_UNROLL
    for (int i = 0; i < AT_ONCE; i++)
      if (first + i * THREADS < clock.active)
        arrays.queue[atomicAdd(&on_rung[entries[i] % NBODY_RUNGS], 1)] = entries[i] / NBODY_RUNGS;
  }
}

static __global__ void __launch_bounds__(THREADS)
    correct_active(const __grid_constant__ nbody_arrays arrays) {
  __shared__ alignas(16) int on_rung[THREADS];
  on_rung[threadIdx.x] = 0;
  __syncthreads();
  // The sums change nothing else, so all but them is read while they run. A block that has no work may be
  // late, and see the clock of the next step: only the tally tells it that.
  look_ahead();
  const nbody_clock clock = *arrays.clock;
  const int end = threadIdx.x < NBODY_RUNGS ? arrays.clock->ends[threadIdx.x] : 0;
  int slot = blockIdx.x * THREADS + threadIdx.x, body = 0, entry = 0;
  nbody_mover mover;
  double sums[NBODY_MOTION];
  if (slot < clock.active)
    mover = nbody_load_mover(&arrays, body = arrays.queue[slot]);
  fw_await_turn();
  const int count = arrays.tally->summed;
  if (slot < clock.active)
    nbody_read_motion(arrays.sums, slot, NBODY_MOTION_GAIN, sums);
  const int blocks = count < 0 ? 0 : min(max((count + THREADS - 1) / THREADS, 1), (int)gridDim.x);
  if (blockIdx.x >= blocks)
    return;

  while (slot < count) {
    nbody_clear_motion(arrays.sums, slot);
    const nbody_correction now = nbody_correct(&clock, &mover, sums);
    const int64_t step = nbody_end_step(&arrays, &clock, body, mover.step, sums, &now);
    if (step == 0)
      atomicMax(&arrays.clock->stuck, body + 1);
    arrays.entries[slot] = entry = nbody_entry_of(body, step);
    atomicAdd(&on_rung[entry % NBODY_RUNGS], 1);
    slot += gridDim.x * THREADS;
    if (slot < count) {
      mover = nbody_load_mover(&arrays, body = arrays.queue[slot]);
      nbody_read_motion(arrays.sums, slot, NBODY_MOTION_GAIN, sums);
    }
  }
  __syncthreads();
  if (blocks > 1 && !pool_rungs(arrays.tally, blocks, on_rung))
    return;
  if (threadIdx.x == 0) {
    arrays.clock->steps_left = clock.steps_left - 1;
    arrays.clock->body_steps = clock.body_steps + count;
  }
  if (!clock.only_evaluates)
    requeue(arrays, clock, end, on_rung, entry);
}

static fw_status correct(fw_stream *stream, const nbody_arrays *arrays) {
  const int64_t blocks = fw_min(fw_divide_up(arrays->own.count, THREADS), arrays->multiprocessors);
  return fw_launch_early(correct_active, fw_max(blocks, 1), THREADS, 0, stream, *arrays);
}

FW_DEFINE_KERNELS(nbody_hermite_kernels) = {predict, sum_active,    sum_guests,
                                            correct, can_replicate, run_replicas};
