#include "nbody/cpu_meetings.h"

enum { CACHED_SOURCES = 512 };

struct surveying {
  const struct nbody_arrays *arrays;
  enum nbody_survey kind;
};

FW_INLINE struct nbody_point spread_body(const struct nbody_arrays *arrays, int64_t body) {
  return (struct nbody_point){nbody_spread(arrays->position + nbody_at(body, 0, 3)),
                              lanes_of(arrays->mass[body])};
}

// A vector of bodies from `first` on, in which `body` has no mass.
FW_INLINE struct nbody_point load_others(const struct nbody_arrays *arrays, int64_t first, int64_t body) {
  struct nbody_point others = nbody_load_body(arrays, first);
  if (body >= first && body < first + FW_LANES)
    others.mass = lanes_select(lanes_indices() == (real)(body - first), lanes_of(0), others.mass);
  return others;
}

FW_INLINE void survey_some(const struct nbody_arrays *arrays, enum nbody_survey kind, enum nbody_form form,
                           struct fw_slab bodies, lanes *found) {
  const struct nbody_force force = nbody_force_of(arrays->law, form);
  const int64_t end = arrays->massive;
  for (int64_t first = 0; first < end; first += CACHED_SOURCES) {
    for (int64_t i = 0; i < bodies.count; i++) {
      const int64_t body = bodies.first + i;
      const struct nbody_point target = spread_body(arrays, body);
      const struct nbody_vector velocity = nbody_spread(arrays->velocity + nbody_at(body, 0, 3));
      lanes so_far = found[i];
      for (int64_t j = first; j < fw_min(first + CACHED_SOURCES, end); j += FW_LANES)
        so_far = nbody_survey_pair(kind, force, so_far, target, load_others(arrays, j, body),
                                   nbody_minus(nbody_load(arrays->velocity + nbody_at(j, 0, 3)), velocity));
      found[i] = so_far;
    }
  }
}

static void survey_group(const void *context, int64_t item) {
  const struct surveying *surveying = context;
  const struct nbody_arrays *arrays = surveying->arrays;
  const int64_t start = arrays->own.first + item * NBODY_GROUP;
  const int count = (int)fw_min(NBODY_GROUP, arrays->count - start);
  const struct fw_slab bodies = {start, count};
  lanes found[NBODY_GROUP];
  memset(found, 0, (size_t)count * sizeof *found);
  if (surveying->kind == NBODY_POTENTIAL)
    NBODY_BY_LAW(arrays->law, survey_some(arrays, NBODY_POTENTIAL, FORM, bodies, found));
  else
    survey_some(arrays, surveying->kind, NBODY_NEWTON, bodies, found);
  for (int i = 0; i < count; i++) {
    double largest = 0;
    for (int lane = 0; lane < FW_LANES; lane++)
      largest = found[i][lane] > largest ? found[i][lane] : largest;
    arrays->measure[start + i] = surveying->kind == NBODY_POTENTIAL ? nbody_add_lanes(found[i]) : largest;
  }
}

static fw_status survey(struct fw_stream *stream, const struct nbody_arrays *arrays, enum nbody_survey kind) {
  nbody_for_each(fw_divide_up(arrays->own.count, NBODY_GROUP),
                 nbody_threads_for(arrays->own.count * arrays->massive), false, survey_group,
                 &(struct surveying){arrays, kind});
  return FW_OK;
}

FW_INLINE void add_depths(const struct nbody_arrays *given, enum nbody_form form, struct nbody_tile *own,
                          struct nbody_tile *other) {
  const struct nbody_arrays arrays = *given;
  const struct nbody_force force = nbody_force_of(arrays.law, form);
  const struct fw_slab sources = {other->first, other->count};
  const int team = nbody_team(form);
  for (int64_t i = 0; i < own->count; i += team) {
    struct nbody_point target[NBODY_MOST_TEAM];
    lanes at_target[NBODY_MOST_TEAM];
    // Within the vector that holds the targets, each body takes its own side of a pair.
    const int64_t home = i / FW_LANES * FW_LANES;
    FW_UNROLL
    for (int k = 0; k < team; k++) {
      target[k] = spread_body(&arrays, own->first + i + k);
      at_target[k] = lanes_of(0);
      if (own != other)
        continue;
      const struct nbody_point source = load_others(&arrays, own->first + home, own->first + i + k);
      at_target[k] = source.mass * nbody_depth(force, nbody_minus(source.position, target[k].position));
    }
    for (int64_t j = own == other ? home + FW_LANES : 0; j < sources.count; j += FW_LANES) {
      const struct nbody_point source = nbody_load_body(&arrays, sources.first + j);
      lanes at_source = lanes_load(other->found + j);
      FW_UNROLL
      for (int k = 0; k < team; k++) {
        const lanes depth = nbody_depth(force, nbody_minus(source.position, target[k].position));
        at_target[k] += source.mass * depth;
        at_source += target[k].mass * depth;
      }
      lanes_store(other->found + j, at_source, FW_LANES);
    }
    FW_UNROLL
    for (int k = 0; k < team; k++)
      own->found[i + k] += nbody_add_lanes(at_target[k]);
  }
}

static double meet(const struct nbody_arrays *arrays, struct nbody_tile *own, struct nbody_tile *other) {
  NBODY_BY_LAW(arrays->law, add_depths(arrays, FORM, own, other));
  return -NBODY_ROOT_GAIN;
}

static void hold_meeting(const void *context, int64_t item) {
  nbody_hold_meeting(context, item, meet, 1, NBODY_POTENTIAL_LEVELS);
}

static fw_status sum_potentials(struct fw_stream *stream, const struct nbody_arrays *arrays) {
  nbody_hold_meetings(arrays, NBODY_ALL_PAIRS, hold_meeting);
  return FW_OK;
}

static fw_status read_potentials(struct fw_stream *stream, const struct nbody_arrays *arrays) {
  for (int64_t body = arrays->own.first; body < arrays->own.first + arrays->own.count; body++)
    arrays->measure[body] = nbody_read_potential(arrays->sums, body);
  return FW_OK;
}

FW_DEFINE_KERNELS(nbody_survey_kernels) = {survey, sum_potentials, read_potentials};
