#include "nbody/cpu_meetings.h"
#include "nbody/updates.h"

enum { MOVED_AT_ONCE = 2048 };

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

// A few targets at a time against vectors of sources.
FW_INLINE double pull_tiles(const struct nbody_arrays *arrays, enum nbody_form form, struct nbody_tile *own,
                            struct nbody_tile *other) {
  const struct nbody_force force = nbody_force_of(arrays->law, form);
  const real *targets = (const real *)arrays->sources + NBODY_STEP_ROWS * own->first;
  const real *sources = (const real *)arrays->sources + NBODY_STEP_ROWS * other->first;
  const int64_t source_count = other->count;
  const int team = nbody_team(form);
  for (int64_t i = 0; i < own->count; i += team) {
    struct nbody_point target[NBODY_MOST_TEAM];
    struct nbody_vector on_target[NBODY_MOST_TEAM];
    FW_UNROLL
    for (int k = 0; k < team; k++) {
      target[k] = nbody_spread_point(targets + nbody_at(i, 0, NBODY_STEP_ROWS) + k);
      on_target[k] = nbody_vector_of(0, 0, 0);
    }
    int64_t j = 0;
    if (own == other) {
      // Within the vector that holds the targets, each body takes its own side of a pair.
      j = i / FW_LANES * FW_LANES;
      const struct nbody_point source = nbody_load_point(sources + nbody_at(j, 0, NBODY_STEP_ROWS));
      FW_UNROLL
      for (int k = 0; k < team; k++)
        nbody_pull(force, target[k].position, source, &on_target[k]);
      j += FW_LANES;
    }
    for (; j < source_count; j += FW_LANES) {
      const struct nbody_point source = nbody_load_point(sources + nbody_at(j, 0, NBODY_STEP_ROWS));
      real *pulls = other->found + nbody_at(j, 0, 3);
      struct nbody_vector on_source = nbody_load(pulls);
      // All strengths first, so that their long chains overlap.
      struct nbody_vector d[NBODY_MOST_TEAM];
      lanes strength[NBODY_MOST_TEAM];
      FW_UNROLL
      for (int k = 0; k < team; k++) {
        d[k] = nbody_minus(source.position, target[k].position);
        strength[k] = nbody_strength(force, d[k]);
      }
      FW_UNROLL
      for (int k = 0; k < team; k++)
        nbody_pull_both(d[k], strength[k], target[k].mass, source.mass, &on_target[k], &on_source);
      nbody_store(pulls, on_source);
    }
    FW_UNROLL
    for (int k = 0; k < team; k++) {
      real *pulls = own->found + nbody_at(i, 0, 3) + k;
      pulls[0] += nbody_add_lanes(on_target[k].x);
      pulls[NBODY_GROUP] += nbody_add_lanes(on_target[k].y);
      pulls[2 * NBODY_GROUP] += nbody_add_lanes(on_target[k].z);
    }
  }
  return nbody_strength_gain(form);
}

static double meet(const struct nbody_arrays *arrays, struct nbody_tile *own, struct nbody_tile *other) {
  NBODY_BY_FORCE(arrays->law, return pull_tiles(arrays, FORM, own, other));
}

static void hold_meeting(const void *context, int64_t item) {
  nbody_hold_meeting(context, item, meet, 3, NBODY_LEVELS);
}

static fw_status sum_pairs(struct fw_stream *stream, const struct nbody_arrays *arrays,
                           enum nbody_pairs pairs) {
  nbody_hold_meetings(arrays, pairs, hold_meeting);
  return FW_OK;
}

// Vectors of targets whose long chains overlap.
FW_INLINE int pulled_at_once(enum nbody_form form) {
  return (int)fw_min(fw_min(NBODY_GROUP / FW_LANES, 4), nbody_team(form));
}

// A body in each lane from `first` on, against one mass at a time: nothing is added across lanes.
FW_INLINE void pull_vectors(struct nbody_force force, const real *sources, struct fw_slab masses,
                            int64_t first, int vectors, struct nbody_vector *sums) {
  const real *targets = sources + nbody_at(first, 0, NBODY_STEP_ROWS);
  FW_UNROLL
  for (int k = 0; k < vectors; k++)
    sums[k] = nbody_vector_of(0, 0, 0);
  for (int64_t mass = masses.first; mass < masses.first + masses.count; mass++) {
    const struct nbody_point source = nbody_spread_point(sources + nbody_at(mass, 0, NBODY_STEP_ROWS));
    FW_UNROLL
    for (int k = 0; k < vectors; k++)
      nbody_pull(force, nbody_load(targets + k * FW_LANES), source, &sums[k]);
  }
}

FW_INLINE void pull_group(const struct nbody_arrays *arrays, enum nbody_form form, int64_t group) {
  const struct nbody_force force = nbody_force_of(arrays->law, form);
  const int64_t end = arrays->massive.first + arrays->massive.count;
  for (int64_t first = arrays->massive.first; first < end; first += NBODY_MOST_TILE) {
    const struct fw_slab masses = {first, fw_min(NBODY_MOST_TILE, end - first)};
    real pulls[3 * NBODY_GROUP];
    for (int lane = 0; lane < NBODY_GROUP; lane += pulled_at_once(form) * FW_LANES) {
      struct nbody_vector sums[NBODY_MOST_TEAM];
      pull_vectors(force, arrays->sources, masses, group + lane, pulled_at_once(form), sums);
      FW_UNROLL
      for (int k = 0; k < pulled_at_once(form); k++)
        nbody_store(pulls + lane + k * FW_LANES, sums[k]);
    }
    nbody_add_group(nbody_sum_of(arrays->sums, group, 0), 3, NBODY_LEVELS, nbody_strength_gain(form), pulls);
  }
}

static void pull_some(const void *context, int64_t item) {
  const struct nbody_arrays *arrays = context;
  const int64_t start = arrays->own.first + item * arrays->tile;
  const int64_t end = fw_min(start + arrays->tile, arrays->own.first + arrays->own.count);
  for (int64_t group = start; group < end; group += NBODY_GROUP)
    NBODY_BY_FORCE(arrays->law, pull_group(arrays, FORM, group));
}

static fw_status sum_pulls(struct fw_stream *stream, const struct nbody_arrays *arrays) {
  nbody_for_each(fw_divide_up(arrays->own.count, arrays->tile),
                 nbody_threads_for(arrays->own.count * arrays->massive.count), true, pull_some, arrays);
  return FW_OK;
}

FW_INLINE void accelerate_vectors(const struct nbody_arrays *arrays, enum nbody_form form, int64_t first,
                                  int vectors) {
  struct nbody_vector sums[NBODY_MOST_TEAM];
  pull_vectors(nbody_force_of(arrays->law, form), arrays->sources, arrays->massive, first, vectors, sums);
  const lanes gain =
      lanes_select(lanes_indices() < (real)(arrays->count - first), lanes_of((real)nbody_strength_gain(form)),
                   lanes_of(0)); // padding stays put
  FW_UNROLL
  for (int k = 0; k < vectors; k++) {
    double *acceleration = arrays->acceleration + nbody_at(first, 0, 3) + k * FW_LANES;
    lanes_store_doubles(acceleration, gain * sums[k].x, FW_LANES);
    lanes_store_doubles(acceleration + NBODY_GROUP, gain * sums[k].y, FW_LANES);
    lanes_store_doubles(acceleration + 2 * NBODY_GROUP, gain * sums[k].z, FW_LANES);
  }
}

FW_INLINE void accelerate_few(const struct nbody_arrays *arrays, enum nbody_form form) {
  const int vectors = pulled_at_once(form);
  int64_t first = 0;
  for (; first + vectors * FW_LANES <= arrays->count; first += vectors * FW_LANES)
    accelerate_vectors(arrays, form, first, vectors);
  for (; first < arrays->count; first += FW_LANES)
    accelerate_vectors(arrays, form, first, 1);
}

static void step_few(const struct nbody_arrays *given, const struct nbody_scheme *scheme, int steps) {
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
      NBODY_BY_FORCE(arrays.law, accelerate_few(&arrays, FORM));
    }
  }
}

static fw_status run_steps(struct fw_stream *stream, const struct nbody_arrays *arrays,
                           const struct nbody_scheme *scheme, int steps) {
  step_few(arrays, scheme, steps);
  return FW_OK;
}

enum { BATCH_PARTICLES = 512, BATCH_BODIES = NBODY_FEW_MASSES + BATCH_PARTICLES };

// A small system that stays in the cache: the masses, in whole groups, and then some test particles.
struct batch {
  _Alignas(64) double position[3 * BATCH_BODIES], velocity[3 * BATCH_BODIES],
      acceleration[3 * BATCH_BODIES], kept[3 * BATCH_BODIES], mass[BATCH_BODIES];
  _Alignas(64) real sources[NBODY_STEP_ROWS * BATCH_BODIES];
};

static struct nbody_arrays arrays_of(struct batch *batch, const struct nbody_arrays *all, int64_t particles) {
  return (struct nbody_arrays){.count = fw_round_up(all->massive.count, NBODY_GROUP) + particles,
                               .massive = {0, all->massive.count},
                               .law = all->law,
                               .mass = batch->mass,
                               .position = batch->position,
                               .velocity = batch->velocity,
                               .acceleration = batch->acceleration,
                               .kept = batch->kept,
                               .sources = batch->sources};
}

static void copy_bodies(const struct nbody_arrays *to, int64_t place, const struct nbody_arrays *from,
                        struct fw_slab bodies) {
  for (int64_t i = 0; i < bodies.count; i++)
    for (int axis = 0; axis < 3; axis++)
      nbody_store_coordinate(to, nbody_at(place + i, axis, 3),
                             nbody_load_coordinate(from, nbody_at(bodies.first + i, axis, 3)));
}

struct batches {
  const struct nbody_arrays *arrays;
  const struct nbody_scheme *scheme;
  int steps;
  struct batch masses;
};

// Masses that lie among its particles are put right afterwards.
static void run_batch(const void *context, int64_t item) {
  const struct batches *batches = context;
  const struct nbody_arrays *all = batches->arrays;
  const struct fw_slab own =
      fw_slab_overlap((struct fw_slab){all->own.first + item * BATCH_PARTICLES, BATCH_PARTICLES}, all->own);
  struct batch batch = batches->masses;
  const struct nbody_arrays some = arrays_of(&batch, all, own.count);
  copy_bodies(&some, some.count - own.count, all, own);
  step_few(&some, batches->scheme, batches->steps);
  copy_bodies(all, own.first, &some, (struct fw_slab){some.count - own.count, own.count});
}

static fw_status run_particles(struct fw_stream *stream, const struct nbody_arrays *arrays,
                               const struct nbody_scheme *scheme, int steps) {
  struct batches batches = {arrays, scheme, steps};
  const struct nbody_arrays masses = arrays_of(&batches.masses, arrays, 0);
  copy_bodies(&masses, 0, arrays, arrays->massive);
  memcpy(masses.mass, arrays->mass + arrays->massive.first, (size_t)arrays->massive.count * sizeof(double));
  nbody_for_each(fw_divide_up(arrays->own.count, BATCH_PARTICLES),
                 nbody_threads_for(arrays->own.count * arrays->massive.count * steps), false, run_batch,
                 &batches);
  step_few(&masses, scheme, steps);
  copy_bodies(arrays, arrays->massive.first, &masses, masses.massive);
  return FW_OK;
}

FW_DEFINE_KERNELS(nbody_step_kernels) = {move, sum_pairs, sum_pulls, run_steps, run_particles};
