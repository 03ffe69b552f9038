#include "nbody/cpu_loops.h"
#include "nbody/updates.h"

#include <omp.h>

enum { PREDICTED_AT_ONCE = 1024, MOST_TARGETS = 16 };
enum { CACHED_SOURCES = 16 * 1024 / 8 / sizeof(real) };

static void predict_some(const void *context, int64_t item) {
  const struct nbody_arrays arrays = *(const struct nbody_arrays *)context;
  const struct nbody_moment moment = nbody_next_moment(arrays.clock);
  const int64_t end = fw_min((item + 1) * PREDICTED_AT_ONCE, fw_round_up(arrays.count, FW_LANES));
  for (int64_t first = item * PREDICTED_AT_ONCE; first < end; first += NBODY_GROUP) {
    const int count = (int)fw_min(NBODY_GROUP, end - first);
#pragma omp simd
    for (int lane = 0; lane < count; lane++)
      nbody_predict(&arrays, moment, first, lane);
  }
}

static fw_status predict(struct fw_stream *stream, const struct nbody_arrays *arrays) {
  if (!nbody_is_running(arrays->clock))
    return FW_OK;
  nbody_for_each(fw_divide_up(arrays->count, PREDICTED_AT_ONCE), 4 * arrays->count, predict_some, arrays);
  const struct nbody_moment moment = nbody_next_moment(arrays->clock);
  int32_t count = 0;
  for (int64_t body = arrays->own.first; body < arrays->own.first + arrays->own.count; body++) {
    arrays->active[count] = (int32_t)body;
    count += nbody_is_due(arrays, moment, body);
  }
  arrays->clock->active = count;
  return FW_OK;
}

FW_INLINE void sum_one(const struct nbody_arrays *arrays, bool is_plain, int64_t slot, int64_t first,
                       int64_t end) {
  const struct nbody_force force = nbody_force_of(arrays->law, is_plain);
  const real *sources = arrays->sources,
             *own = sources + nbody_at(arrays->active[slot], 0, NBODY_HERMITE_ROWS);
  const struct nbody_motion target = {nbody_spread(own),
                                      nbody_spread(own + NBODY_VELOCITY_ROW * NBODY_GROUP)};
  struct nbody_motion sum = {nbody_vector_of(0, 0, 0), nbody_vector_of(0, 0, 0)};
  for (int64_t j = first; j < end; j += FW_LANES) {
    const real *source = sources + nbody_at(j, 0, NBODY_HERMITE_ROWS);
    nbody_pull_with_jerk(force, target, nbody_load_point(source),
                         nbody_load(source + NBODY_VELOCITY_ROW * NBODY_GROUP), &sum);
  }
  // One thread takes all of a body's sources in order, so the first level alone will do.
  const lanes parts[6] = {sum.value.x, sum.value.y, sum.value.z, sum.rate.x, sum.rate.y, sum.rate.z};
  FW_UNROLL
  for (int i = 0; i < 6; i++)
    *nbody_sum_of(arrays->sums, slot, i, 6) += (double)nbody_add_lanes(parts[i]);
}

struct summing {
  const struct nbody_arrays *arrays;
  int64_t targets; // that share the sources while these are in the cache
};

static void sum_some(const void *context, int64_t item) {
  const struct summing *summing = context;
  const struct nbody_arrays *arrays = summing->arrays;
  const int64_t end_slot = fw_min((item + 1) * summing->targets, arrays->clock->active);
  for (int64_t first = 0; first < arrays->count; first += CACHED_SOURCES) {
    const int64_t end = fw_min(first + CACHED_SOURCES, arrays->count);
    for (int64_t slot = item * summing->targets; slot < end_slot; slot++) {
      if (nbody_is_plain(arrays->law))
        sum_one(arrays, true, slot, first, end);
      else
        sum_one(arrays, false, slot, first, end);
    }
  }
}

static fw_status sum_active(struct fw_stream *stream, const struct nbody_arrays *arrays) {
  const int64_t active = arrays->clock->active;
  const struct summing summing = {arrays, fw_min(1 + active / (4 * omp_get_max_threads()), MOST_TARGETS)};
  nbody_for_each(fw_divide_up(active, summing.targets), active * arrays->count, sum_some, &summing);
  nbody_move_clock(arrays->clock);
  return FW_OK;
}

static fw_status report(struct fw_stream *stream, const struct nbody_arrays *arrays,
                        struct nbody_report *reports) {
  for (int32_t slot = 0; slot < arrays->clock->summed; slot++)
    reports[slot] = nbody_take_report(arrays, slot);
  return FW_OK;
}

static fw_status correct(struct fw_stream *stream, const struct nbody_arrays *arrays,
                         const struct nbody_report *reports, int32_t count) {
  struct nbody_clock *clock = arrays->clock;
  if (!reports)
    count = clock->summed;
  for (int32_t slot = 0; slot < count; slot++) {
    const struct nbody_report next = reports ? reports[slot] : nbody_take_report(arrays, slot);
    const int64_t step = nbody_correct(arrays, clock, next);
    clock->shortest = fw_min(clock->shortest, fw_max(step, 1));
    if (step == 0)
      clock->stuck = (int32_t)fw_max(clock->stuck, next.body + 1);
  }
  clock->active = 0;
  clock->body_steps += count;
  return FW_OK;
}

FW_DEFINE_KERNELS(nbody_hermite_kernels) = {predict, sum_active, report, correct};
