#include "nbody/cpu_meetings.h"
#include "nbody/cpu_one_vector.h"

enum { MOVED_AT_ONCE = 2048 };

// The bodies start a vector, and the rest of their last one is padding.
FW_INLINE void move_bodies(const struct nbody_arrays *arrays, const struct nbody_stage *stage, bool is_lone,
                           bool closes, struct fw_slab bodies) {
  for (int64_t first = bodies.first; first < bodies.first + bodies.count; first += FW_LANES) {
    real *sources = (real *)arrays->sources + nbody_at(first, 0, NBODY_STEP_ROWS);
    const int64_t at = nbody_at(first, 0, 3);
    FW_UNROLL
    for (int row = 0; row < 3 * NBODY_GROUP; row += NBODY_GROUP) {
      struct nbody_coordinate c = nbody_load_coordinate(arrays, at + row);
      *(lanes *)(sources + row) = LANES_CONVERT(nbody_take_any_stage(stage, is_lone, closes, &c), lanes);
      nbody_store_coordinate(arrays, at + row, c);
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
    move_bodies(&arrays, &stage, false, moving->takes_sums, (struct fw_slab){first, count});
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

// Vectors of targets whose long chains overlap. Newton's are short, and more of them would spill their sums.
FW_INLINE int pulled_at_once(enum nbody_form form) {
  return (int)fw_min(fw_min(NBODY_GROUP / FW_LANES, form == NBODY_NEWTON ? 2 : 4), nbody_team(form));
}

// A body in each lane from `first` on, against one mass at a time: nothing is added across lanes.
FW_INLINE void pull_vectors(const struct nbody_arrays *arrays, enum nbody_form form, const real *sources,
                            struct fw_slab masses, int64_t first, int vectors, struct nbody_vector *sums) {
  const struct nbody_force force = nbody_force_of(arrays->law, form);
  const real *targets = (const real *)arrays->sources + nbody_at(first, 0, NBODY_STEP_ROWS);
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
  for (int64_t first = 0; first < arrays->massive; first += NBODY_MOST_TILE) {
    const struct fw_slab masses = {first, fw_min(NBODY_MOST_TILE, arrays->massive - first)};
    real pulls[3 * NBODY_GROUP];
    for (int lane = 0; lane < NBODY_GROUP; lane += pulled_at_once(form) * FW_LANES) {
      struct nbody_vector sums[NBODY_MOST_TEAM];
      pull_vectors(arrays, form, arrays->sources, masses, group + lane, pulled_at_once(form), sums);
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
                 nbody_threads_for(arrays->own.count * arrays->massive), true, pull_some, arrays);
  return FW_OK;
}

FW_INLINE void accelerate_vectors(const struct nbody_arrays *arrays, enum nbody_form form,
                                  const real *sources, int64_t first, int vectors) {
  struct nbody_vector sums[NBODY_MOST_TEAM];
  pull_vectors(arrays, form, sources, (struct fw_slab){0, arrays->massive}, first, vectors, sums);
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

FW_INLINE void accelerate_bodies(const struct nbody_arrays *arrays, enum nbody_form form, const real *sources,
                                 struct fw_slab bodies) {
  const int vectors = pulled_at_once(form);
  const int64_t end = bodies.first + bodies.count;
  int64_t first = bodies.first;
  for (; first + vectors * FW_LANES <= end; first += vectors * FW_LANES)
    accelerate_vectors(arrays, form, sources, first, vectors);
  for (; first < end; first += FW_LANES)
    accelerate_vectors(arrays, form, sources, first, 1);
}

// A run of steps. Its trail, if it has one, holds the groups of sources with mass as each stage left them.
struct stepping {
  const struct nbody_arrays *arrays;
  const struct nbody_scheme *scheme;
  int steps;
  real *trail;
};

static int64_t reals_in_masses(const struct nbody_arrays *arrays) {
  return NBODY_STEP_ROWS * fw_round_up(arrays->massive, NBODY_GROUP);
}

// Bodies that stay in the cache. Those that start with the masses lay the trail, and others follow it.
static void step_bodies(const struct stepping *stepping, struct fw_slab bodies) {
  const struct nbody_arrays arrays = *stepping->arrays;
  const struct nbody_scheme *scheme = stepping->scheme;
  const bool has_masses = bodies.first == 0;
  for (int64_t first = 0; has_masses && first < arrays.massive; first += NBODY_GROUP)
    copy_masses(&arrays, first);
  for (int passed = 0, index = 0; passed < stepping->steps * scheme->stage_count; passed++) {
    const struct nbody_stage stage = scheme->stages[index];
    index = index + 1 < scheme->stage_count ? index + 1 : 0;
    if (scheme->stage_count == 1)
      move_bodies(&arrays, &stage, true, passed > 0, bodies);
    else
      move_bodies(&arrays, &stage, false, passed > 0, bodies);
    real *sources = stepping->trail ? stepping->trail + passed * reals_in_masses(&arrays) : arrays.sources;
    if (stepping->trail && has_masses)
      memcpy(sources, arrays.sources, (size_t)reals_in_masses(&arrays) * sizeof *sources);
    NBODY_BY_FORCE(arrays.law, accelerate_bodies(&arrays, FORM, sources, bodies));
  }
  const struct nbody_stage closing = nbody_closing_stage(scheme);
  move_bodies(&arrays, &closing, false, true, bodies);
}

static fw_status run_steps(struct fw_stream *stream, const struct nbody_arrays *arrays,
                           const struct nbody_scheme *scheme, int steps) {
  if (nbody_fits_one_vector(arrays))
    nbody_step_one_vector(arrays, scheme, steps);
  else
    step_bodies(&(struct stepping){arrays, scheme, steps}, arrays->own);
  return FW_OK;
}

enum { BATCH_PARTICLES = 128, MOST_TRAIL_STEPS = 128 };

// The rank's bodies after the masses' groups.
static struct fw_slab followers_of(const struct nbody_arrays *arrays) {
  return fw_slab_overlap((struct fw_slab){fw_round_up(arrays->massive, NBODY_GROUP), arrays->count},
                         arrays->own);
}

static void step_batch(const void *context, int64_t item) {
  const struct stepping *stepping = context;
  const struct fw_slab followers = followers_of(stepping->arrays);
  step_bodies(stepping,
              fw_slab_overlap((struct fw_slab){followers.first + item * BATCH_PARTICLES, BATCH_PARTICLES},
                              followers));
}

static fw_status run_particles(struct fw_stream *stream, const struct nbody_arrays *arrays,
                               const struct nbody_scheme *scheme, int steps) {
  FW_LOCAL_ARENA(scratch);
  const int64_t followers = followers_of(arrays).count, most_steps = fw_min(steps, MOST_TRAIL_STEPS);
  real *trail = FW_NEW(&scratch, real, most_steps * scheme->stage_count * reals_in_masses(arrays));
  for (; steps > 0; steps -= MOST_TRAIL_STEPS) {
    const struct stepping stepping = {arrays, scheme, (int)fw_min(steps, MOST_TRAIL_STEPS), trail};
    step_bodies(&stepping,
                (struct fw_slab){0, fw_min(fw_round_up(arrays->massive, NBODY_GROUP), arrays->count)});
    nbody_for_each(fw_divide_up(followers, BATCH_PARTICLES),
                   nbody_threads_for(followers * arrays->massive * stepping.steps), false, step_batch,
                   &stepping);
  }
  return FW_OK;
}

FW_DEFINE_KERNELS(nbody_step_kernels) = {move, sum_pairs, sum_pulls, run_steps, run_particles};
