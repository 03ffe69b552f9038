// A thread takes one test particle through a whole sweep, and predicts the masses for each of its steps.
#include "cuda/core/status.h"
#include "nbody/hermite_updates.h"
#include "nbody/pair_laws.h"
#include "nbody/sweep_kernels.h"

enum { THREADS = 64 }; // a block lasts as long as its busiest particle

template <nbody_form FORM>
FW_KERNEL_INLINE void pull_particle(const nbody_arrays &arrays, const nbody_source *__restrict__ masses,
                                    nbody_moment moment, nbody_motion target, double sums[NBODY_MOTION]) {
  const nbody_force force = nbody_force_of(arrays.law, FORM);
  nbody_motion sum = {};
#pragma unroll 3
  for (int mass = 0; mass < (int)arrays.massive; mass++) {
    const nbody_source source = masses[mass];
    const nbody_motion now = nbody_predict_motion(source.paths, nbody_elapsed(moment, source.last_tick));
    nbody_pull_with_jerk(force, target, {now.value, (real)source.mass}, now.rate, &sum);
  }
  const real totals[NBODY_MOTION] = {sum.value.x, sum.value.y, sum.value.z,
                                     sum.rate.x,  sum.rate.y,  sum.rate.z};
  FW_UNROLL
  for (int i = 0; i < NBODY_MOTION; i++)
    sums[i] = NBODY_MOTION_GAIN * (double)totals[i];
}

// Returns the steps taken.
template <nbody_form FORM>
FW_KERNEL_INLINE unsigned step_particle(const nbody_arrays &arrays, nbody_clock clock,
                                        const nbody_trail &trail, int body, nbody_sweep_tally *tally) {
  int64_t tick = (int64_t)arrays.last_tick[body], step = (int64_t)arrays.step[body];
  unsigned steps = 0;
  for (int entry = 0; clock.only_evaluates ? steps == 0 : step > 0 && tick + step <= trail.until; steps++) {
    if (steps == NBODY_MOST_SWEPT_STEPS) {
      atomicMax(&tally->halted, (unsigned long long)nbody_earliness(tick));
      break;
    }
    const nbody_mover mover = nbody_load_mover(&arrays, body);
    clock.next_tick = clock.only_evaluates ? NBODY_TICKS : tick + step;
    while (trail.ticks[entry] < clock.next_tick)
      entry++;
    if (trail.ticks[entry] != clock.next_tick && nbody_see_tick(trail.seen, clock.next_tick))
      atomicAdd(&tally->steps, 1);
    const nbody_moment moment = nbody_next_moment(&clock);
    double sums[NBODY_MOTION];
    pull_particle<FORM>(arrays, trail.masses + entry * arrays.massive, moment,
                        nbody_predict_motion(mover.paths, nbody_elapsed(moment, (double)tick)), sums);
    const nbody_correction now = nbody_correct(&clock, &mover, sums);
    step = nbody_end_step(&arrays, &clock, body, mover.step, sums, &now);
    tick = clock.next_tick;
    if (step == 0)
      atomicMax(&tally->stuck, (unsigned long long)nbody_earliness(tick));
  }
  if (tick <= trail.until)
    atomicAdd(&tally->on_rung[nbody_rung_of(fw_max(step, 1))], 1);
  return steps;
}

template <nbody_form FORM>
static __global__ void __launch_bounds__(THREADS)
    sweep_particles(const __grid_constant__ nbody_arrays arrays, const __grid_constant__ nbody_clock clock,
                    const __grid_constant__ nbody_trail trail, nbody_sweep_tally *tally) {
  __shared__ nbody_sweep_tally own;
  if (threadIdx.x == 0)
    own = {};
  __syncthreads();
  const int body = blockIdx.x * THREADS + threadIdx.x;
  if (body >= arrays.massive && body < arrays.count)
    atomicAdd(&own.body_steps, (unsigned long long)step_particle<FORM>(arrays, clock, trail, body, &own));
  __syncthreads();
  if (threadIdx.x < NBODY_RUNGS && own.on_rung[threadIdx.x])
    atomicAdd(&tally->on_rung[threadIdx.x], own.on_rung[threadIdx.x]);
  if (threadIdx.x == 0)
    atomicAdd(&tally->body_steps, own.body_steps);
  if (threadIdx.x == 0 && own.steps)
    atomicAdd(&tally->steps, own.steps);
  if (threadIdx.x == 0 && own.stuck)
    atomicMax(&tally->stuck, own.stuck);
  if (threadIdx.x == 0 && own.halted)
    atomicMax(&tally->halted, own.halted);
}

static fw_status follow_trail(fw_stream *stream, const nbody_arrays *arrays, const nbody_clock *clock,
                              const nbody_trail *trail, nbody_sweep_tally *tally) {
  NBODY_BY_LAW(arrays->law, sweep_particles<FORM>
               <<<fw_divide_up(arrays->count, THREADS), THREADS, 0, FW_QUEUE(stream)>>>(*arrays, *clock,
                                                                                        *trail, tally));
  return FW_LAUNCHED();
}

FW_DEFINE_KERNELS(nbody_sweep_kernels) = {follow_trail};
