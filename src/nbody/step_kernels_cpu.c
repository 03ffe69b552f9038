#include "nbody/cpu_loops.h"
#include "nbody/ring.h"
#include "nbody/updates.h"

#include <pthread.h>

enum { TARGETS = FW_VECTOR_BYTES == 64 ? 4 : 2, MOVED_AT_ONCE = 2048, LOCKS = 256 };

// The first `count` bodies of the group that starts at `first`.
FW_INLINE void move_group(const struct nbody_arrays *arrays, const struct nbody_stage *stage, bool closes,
                          int64_t first, int count) {
  real *sources = (real *)arrays->sources + nbody_at(first, 0, NBODY_STEP_ROWS);
  for (int axis = 0; axis < 3; axis++) {
    const int64_t row = nbody_at(first, axis, 3);
#pragma GCC ivdep
    for (int lane = 0; lane < count; lane++) {
      struct nbody_coordinate c = nbody_load_coordinate(arrays, row + lane);
      sources[axis * NBODY_GROUP + lane] = (real)nbody_take_stage(stage, closes, &c);
      nbody_store_coordinate(arrays, row + lane, c);
    }
  }
}

static void copy_masses(const struct nbody_arrays *arrays, int64_t first) {
  real *masses = (real *)arrays->sources + nbody_at(first, NBODY_MASS_ROW, NBODY_STEP_ROWS);
  for (int lane = 0; lane < NBODY_GROUP; lane++)
    masses[lane] = (real)arrays->mass[first + lane];
}

struct moving {
  const struct nbody_arrays *arrays;
  const struct nbody_stage *stage;
  bool takes_sums;
};

static void move_some(const void *context, int64_t item) {
  const struct moving *moving = context;
  const struct nbody_arrays arrays = *moving->arrays;
  const struct nbody_stage stage = *moving->stage;
  const int64_t start = arrays.own.first + item * MOVED_AT_ONCE;
  const int64_t end = fw_min(start + MOVED_AT_ONCE, arrays.own.first + arrays.own.count);
  for (int64_t first = start; first < end; first += NBODY_GROUP) {
    const int count = (int)fw_min(NBODY_GROUP, end - first);
    for (int axis = 0; axis < 3 && moving->takes_sums; axis++) {
      double *acceleration = arrays.acceleration + nbody_at(first, axis, 3);
      double *sums = nbody_sum_of(arrays.sums, first, axis);
#pragma omp simd
      for (int lane = 0; lane < count; lane++)
        acceleration[lane] = nbody_take_sum(sums + lane);
    }
    move_group(&arrays, &stage, moving->takes_sums, first, count);
    copy_masses(&arrays, first);
  }
}

static fw_status move(struct fw_stream *stream, const struct nbody_arrays *arrays,
                      const struct nbody_stage *stage, bool takes_sums) {
  nbody_for_each(fw_divide_up(arrays->own.count, MOVED_AT_ONCE), nbody_threads_for(4 * arrays->own.count),
                 true, move_some, &(struct moving){arrays, stage, takes_sums});
  return FW_OK;
}

// The accelerations of a tile's bodies from one other tile.
struct tile {
  int64_t first, count;
  _Alignas(64) real pulls[3 * NBODY_MOST_TILE];
};

static void start_tile(struct tile *tile, const struct nbody_arrays *arrays, int64_t index) {
  tile->first = index * arrays->tile;
  tile->count = fw_min(arrays->tile, arrays->count - tile->first);
  memset(tile->pulls, 0, 3 * (size_t)fw_round_up(tile->count, NBODY_GROUP) * sizeof(real));
}

// From three rows of a group.
FW_INLINE void add_group(const struct nbody_arrays *arrays, int64_t first, const real *pulls) {
  const double gain = nbody_gain(nbody_is_plain(arrays->law));
  double *sums = nbody_sum_of(arrays->sums, first, 0);
#pragma omp simd
  for (int i = 0; i < 3 * NBODY_GROUP; i++) {
    double rest = gain * (double)pulls[i];
    FW_UNROLL
    for (int level = 0; level < NBODY_LEVELS; level++)
      sums[level * NBODY_LEVEL_STRIDE + i] += nbody_cut_part(&rest, level);
  }
}

static void add_to_sums(const struct nbody_arrays *arrays, const struct tile *tile) {
  static pthread_mutex_t locks[LOCKS] = {[0 ... LOCKS - 1] = PTHREAD_MUTEX_INITIALIZER};
  pthread_mutex_t *lock = &locks[tile->first / arrays->tile % LOCKS];
  pthread_mutex_lock(lock);
  for (int64_t first = 0; first < tile->count; first += NBODY_GROUP)
    add_group(arrays, tile->first + first, tile->pulls + 3 * first);
  pthread_mutex_unlock(lock);
}

// A few targets at a time against vectors of sources. The two tiles may be the same.
FW_INLINE void meet(const struct nbody_arrays *arrays, bool is_plain, struct tile *own, struct tile *other) {
  const struct nbody_force force = nbody_force_of(arrays->law, is_plain);
  const real *targets = (const real *)arrays->sources + NBODY_STEP_ROWS * own->first;
  const real *sources = (const real *)arrays->sources + NBODY_STEP_ROWS * other->first;
  const int64_t source_count = other->count;
  for (int64_t i = 0; i < own->count; i += TARGETS) {
    struct nbody_point target[TARGETS];
    struct nbody_vector on_target[TARGETS];
    FW_UNROLL
    for (int k = 0; k < TARGETS; k++) {
      target[k] = nbody_spread_point(targets + nbody_at(i, 0, NBODY_STEP_ROWS) + k);
      on_target[k] = nbody_vector_of(0, 0, 0);
    }
    int64_t j = 0;
    if (own == other) {
      // Within the vector that holds the targets, each body takes its own side of a pair.
      j = i / FW_LANES * FW_LANES;
      const struct nbody_point source = nbody_load_point(sources + nbody_at(j, 0, NBODY_STEP_ROWS));
      FW_UNROLL
      for (int k = 0; k < TARGETS; k++)
        nbody_pull(force, target[k].position, source, &on_target[k]);
      j += FW_LANES;
    }
    for (; j < source_count; j += FW_LANES) {
      const struct nbody_point source = nbody_load_point(sources + nbody_at(j, 0, NBODY_STEP_ROWS));
      real *pulls = other->pulls + nbody_at(j, 0, 3);
      struct nbody_vector on_source = nbody_load(pulls);
      // All strengths first, so that their long chains overlap.
      struct nbody_vector d[TARGETS];
      lanes strength[TARGETS];
      FW_UNROLL
      for (int k = 0; k < TARGETS; k++) {
        d[k] = nbody_minus(source.position, target[k].position);
        strength[k] = nbody_strength(force, d[k]);
      }
      FW_UNROLL
      for (int k = 0; k < TARGETS; k++)
        nbody_pull_both(d[k], strength[k], target[k].mass, source.mass, &on_target[k], &on_source);
      nbody_store(pulls, on_source);
    }
    FW_UNROLL
    for (int k = 0; k < TARGETS; k++) {
      real *pulls = own->pulls + nbody_at(i, 0, 3) + k;
      pulls[0] += nbody_add_lanes(on_target[k].x);
      pulls[NBODY_GROUP] += nbody_add_lanes(on_target[k].y);
      pulls[2 * NBODY_GROUP] += nbody_add_lanes(on_target[k].z);
    }
  }
}

struct meetings {
  const struct nbody_arrays *arrays;
  struct nbody_ring ring;
  enum nbody_pairs pairs;
};

static void hold_meeting(const void *context, int64_t item) {
  const struct meetings *meetings = context;
  const struct nbody_arrays *arrays = meetings->arrays;
  const struct nbody_ring *ring = &meetings->ring;
  const int64_t meeting = ring->own.first + item, row = nbody_row_of(ring, meeting);
  const int64_t partner = row + meeting - nbody_row(ring, row).first;
  if (!(meetings->pairs & nbody_pairs_with(ring, partner)))
    return;
  struct tile own, second, *other = partner == row ? &own : &second;
  start_tile(&own, arrays, row);
  if (other != &own)
    start_tile(other, arrays, partner % ring->tiles);
  if (nbody_is_plain(arrays->law))
    meet(arrays, true, &own, other);
  else
    meet(arrays, false, &own, other);
  add_to_sums(arrays, &own);
  if (other != &own)
    add_to_sums(arrays, other);
}

static fw_status sum_pairs(struct fw_stream *stream, const struct nbody_arrays *arrays,
                           enum nbody_pairs pairs) {
  const struct meetings meetings = {arrays, nbody_ring_of(arrays, arrays->tile, 1), pairs};
  nbody_for_each(meetings.ring.own.count, nbody_threads_for(arrays->own.count * arrays->count / 2), false,
                 hold_meeting, &meetings);
  return FW_OK;
}

FW_INLINE void pull_group(const struct nbody_arrays *arrays, bool is_plain, int64_t group) {
  const struct nbody_force force = nbody_force_of(arrays->law, is_plain);
  const real *sources = arrays->sources;
  const int64_t end = arrays->massive.first + arrays->massive.count;
  for (int64_t first = arrays->massive.first; first < end; first += NBODY_MOST_TILE) {
    real pulls[3 * NBODY_GROUP];
    for (int lane = 0; lane < NBODY_GROUP; lane += FW_LANES) {
      const struct nbody_vector sum =
          nbody_pull_of(force, sources, first, (int)fw_min(NBODY_MOST_TILE, end - first),
                        nbody_load(sources + nbody_at(group, 0, NBODY_STEP_ROWS) + lane));
      nbody_store(pulls + lane, sum);
    }
    add_group(arrays, group, pulls);
  }
}

static void pull_some(const void *context, int64_t item) {
  const struct nbody_arrays *arrays = context;
  const int64_t start = arrays->own.first + item * arrays->tile;
  const int64_t end = fw_min(start + arrays->tile, arrays->own.first + arrays->own.count);
  for (int64_t group = start; group < end; group += NBODY_GROUP) {
    if (nbody_is_plain(arrays->law))
      pull_group(arrays, true, group);
    else
      pull_group(arrays, false, group);
  }
}

static fw_status sum_pulls(struct fw_stream *stream, const struct nbody_arrays *arrays) {
  nbody_for_each(fw_divide_up(arrays->own.count, arrays->tile),
                 nbody_threads_for(arrays->own.count * arrays->massive.count), true, pull_some, arrays);
  return FW_OK;
}

// A body in each lane, against one source at a time: nothing is added across lanes.
FW_INLINE void accelerate_few(const struct nbody_arrays *arrays, bool is_plain) {
  const struct nbody_force force = nbody_force_of(arrays->law, is_plain);
  const real *sources = arrays->sources;
  for (int64_t i = 0; i < arrays->count; i += FW_LANES) {
    const struct nbody_vector target = nbody_load(sources + nbody_at(i, 0, NBODY_STEP_ROWS));
    const struct nbody_vector sum =
        nbody_pull_of(force, sources, arrays->massive.first, (int)arrays->massive.count, target);
    const lanes gain = lanes_select(lanes_indices() < (real)(arrays->count - i),
                                    lanes_of((real)nbody_gain(is_plain)), lanes_of(0)); // padding stays put
    double *acceleration = arrays->acceleration + nbody_at(i, 0, 3);
    lanes_store_doubles(acceleration, gain * sum.x, FW_LANES);
    lanes_store_doubles(acceleration + NBODY_GROUP, gain * sum.y, FW_LANES);
    lanes_store_doubles(acceleration + 2 * NBODY_GROUP, gain * sum.z, FW_LANES);
  }
}

static fw_status run_steps(struct fw_stream *stream, const struct nbody_arrays *given,
                           const struct nbody_scheme *scheme, int steps) {
  const struct nbody_arrays arrays = *given;
  for (int64_t first = 0; first < arrays.count; first += NBODY_GROUP)
    copy_masses(&arrays, first);
  for (int step = 0; step <= steps; step++) {
    for (int index = 0; index < scheme->stage_count; index++) {
      const struct nbody_stage stage = step < steps ? scheme->stages[index] : nbody_closing_stage(scheme);
      for (int64_t first = 0; first < arrays.count; first += NBODY_GROUP)
        move_group(&arrays, &stage, step + index > 0, first,
                   (int)fw_min(NBODY_GROUP, fw_round_up(arrays.count - first, FW_LANES)));
      if (step == steps)
        break;
      if (nbody_is_plain(arrays.law))
        accelerate_few(&arrays, true);
      else
        accelerate_few(&arrays, false);
    }
  }
  return FW_OK;
}

FW_DEFINE_KERNELS(nbody_step_kernels) = {move, sum_pairs, sum_pulls, run_steps};
