#include "nbody/cpu_loops.h"
#include "nbody/updates.h"

#include <pthread.h>

// A slice of sources stays in the first cache while a team of targets meets it.
enum { SLICE = 512, LARGEST_TEAM = 32, PADDED_SUMS = 8 };

// Few bodies are active at a time, so threads share out the sources: each predicts a part of them, and then
// finds it in its cache.
struct sharing {
  const struct nbody_arrays *arrays;
  int64_t parts, team;
};

static struct sharing share_out(const struct nbody_arrays *arrays, int threads) {
  return (struct sharing){arrays, fw_min(threads, fw_divide_up(arrays->count, SLICE))};
}

static struct fw_slab part_of(const struct sharing *sharing, int64_t part) {
  const int64_t count = sharing->arrays->count;
  return sharing->parts == 1 ? (struct fw_slab){0, count} : fw_slab_of(count, SLICE, part, sharing->parts);
}

static void predict_part(const void *context, int64_t item) {
  const struct sharing *sharing = context;
  const struct nbody_arrays arrays = *sharing->arrays;
  const struct nbody_moment moment = nbody_next_moment(arrays.clock);
  const struct fw_slab part = part_of(sharing, item);
  const int64_t end = fw_round_up(part.first + part.count, FW_LANES);
  for (int64_t first = part.first; first < end; first += NBODY_GROUP) {
    const int count = (int)fw_min(NBODY_GROUP, end - first);
#pragma GCC ivdep
    for (int lane = 0; lane < count; lane++)
      nbody_predict(&arrays, moment, first, lane);
  }
}

static int32_t list_active(const struct nbody_arrays *arrays) {
  const struct nbody_moment moment = nbody_next_moment(arrays->clock);
  const int64_t end = arrays->own.first + arrays->own.count;
  int32_t count = 0;
  for (int64_t first = arrays->own.first; first < end; first += NBODY_GROUP) {
    int64_t due = 0; // most groups have none, which a vector loop tells quickly
    for (int lane = 0; lane < NBODY_GROUP; lane++)
      due += nbody_is_due(arrays, moment, first + lane);
    for (int64_t body = first; due && body < fw_min(first + NBODY_GROUP, end); body++) {
      arrays->active[count] = (int32_t)body;
      count += nbody_is_due(arrays, moment, body);
    }
  }
  return count;
}

static fw_status predict(struct fw_stream *stream, const struct nbody_arrays *arrays) {
  if (!nbody_is_running(arrays->clock))
    return FW_OK;
  const struct sharing sharing = share_out(arrays, nbody_threads_for(8 * arrays->count));
  nbody_for_each(sharing.parts, (int)sharing.parts, true, predict_part, &sharing);
  arrays->clock->active = list_active(arrays);
  return FW_OK;
}

FW_INLINE void sum_slice(const struct nbody_arrays *arrays, bool is_plain, int64_t body, int64_t first,
                         double levels[NBODY_LEVELS][PADDED_SUMS]) {
  const struct nbody_force force = nbody_force_of(arrays->law, is_plain);
  const real *sources = arrays->sources, *own = sources + nbody_at(body, 0, NBODY_HERMITE_ROWS);
  const struct nbody_motion target = {nbody_spread(own),
                                      nbody_spread(own + NBODY_VELOCITY_ROW * NBODY_GROUP)};
  struct nbody_motion sum = {nbody_vector_of(0, 0, 0), nbody_vector_of(0, 0, 0)};
  const int64_t end = fw_min(first + SLICE, arrays->count);
  for (int64_t j = first; j < end; j += FW_LANES) {
    const real *source = sources + nbody_at(j, 0, NBODY_HERMITE_ROWS);
    nbody_pull_with_jerk(force, target, nbody_load_point(source),
                         nbody_load(source + NBODY_VELOCITY_ROW * NBODY_GROUP), &sum);
  }
  const real totals[PADDED_SUMS] = {nbody_add_lanes(sum.value.x), nbody_add_lanes(sum.value.y),
                                    nbody_add_lanes(sum.value.z), nbody_add_lanes(sum.rate.x),
                                    nbody_add_lanes(sum.rate.y),  nbody_add_lanes(sum.rate.z)};
  for (int i = 0; i < PADDED_SUMS; i++) {
    double rest = totals[i];
    FW_UNROLL
    for (int level = 0; level < NBODY_LEVELS; level++)
      levels[level][i] += nbody_cut_part(&rest, level);
  }
}

static void sum_team(const void *context, int64_t item) {
  const struct sharing *sharing = context;
  const struct nbody_arrays *arrays = sharing->arrays;
  const struct fw_slab part = part_of(sharing, item % sharing->parts);
  const int64_t first_slot = item / sharing->parts * sharing->team;
  const int64_t team = fw_min(sharing->team, arrays->clock->active - first_slot);
  double levels[LARGEST_TEAM][NBODY_LEVELS][PADDED_SUMS];
  memset(levels, 0, (size_t)team * sizeof *levels);
  for (int64_t first = part.first; first < part.first + part.count; first += SLICE) {
    for (int64_t i = 0; i < team; i++) {
      if (nbody_is_plain(arrays->law))
        sum_slice(arrays, true, arrays->active[first_slot + i], first, levels[i]);
      else
        sum_slice(arrays, false, arrays->active[first_slot + i], first, levels[i]);
    }
  }
  static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
  if (sharing->parts > 1)
    pthread_mutex_lock(&lock);
  for (int64_t i = 0; i < team; i++)
    for (int level = 0; level < NBODY_LEVELS; level++)
      for (int k = 0; k < 6; k++)
        nbody_sum_of(arrays->sums, first_slot + i, k, 6)[level * 6 * NBODY_GROUP] += levels[i][level][k];
  if (sharing->parts > 1)
    pthread_mutex_unlock(&lock);
}

static fw_status sum_active(struct fw_stream *stream, const struct nbody_arrays *arrays) {
  const int64_t active = arrays->clock->active;
  if (active > 0) {
    const int threads = nbody_threads_for(active * arrays->count);
    struct sharing sharing = share_out(arrays, threads);
    sharing.team = fw_min(fw_divide_up(active, threads / sharing.parts), LARGEST_TEAM);
    nbody_for_each(fw_divide_up(active, sharing.team) * sharing.parts, threads, true, sum_team, &sharing);
  }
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
