#include "nbody/cpu_loops.h"

enum { CACHED_SOURCES = 512 };

struct surveying {
  const struct nbody_arrays *arrays;
  enum nbody_survey kind;
};

FW_INLINE lanes survey_one(const struct nbody_arrays *arrays, enum nbody_survey kind, struct nbody_law law,
                           int64_t body, int64_t first, lanes found) {
  const int64_t own = nbody_at(body, 0, 3),
                end = fw_min(first + CACHED_SOURCES, arrays->massive.first + arrays->massive.count);
  const struct nbody_point target = {nbody_spread(arrays->position + own), lanes_of(arrays->mass[body])};
  const struct nbody_vector velocity = nbody_spread(arrays->velocity + own);
  for (int64_t j = first; j < end; j += FW_LANES) {
    const int64_t at = nbody_at(j, 0, 3);
    struct nbody_point source = {nbody_load(arrays->position + at), lanes_load(arrays->mass + j)};
    if (body >= j && body < j + FW_LANES)
      source.mass = lanes_select(lanes_indices() == (real)(body - j), lanes_of(0), source.mass);
    found = nbody_survey_pair(kind, law, found, target, source,
                              nbody_minus(nbody_load(arrays->velocity + at), velocity));
  }
  return found;
}

static void survey_group(const void *context, int64_t item) {
  const struct surveying *surveying = context;
  const struct nbody_arrays *arrays = surveying->arrays;
  const int64_t start = arrays->own.first + item * NBODY_GROUP;
  const int count = (int)fw_min(NBODY_GROUP, arrays->count - start);
  const bool is_common = surveying->kind == NBODY_POTENTIAL && arrays->law.inverse_length == 0;
  const struct nbody_law newton = {arrays->law.softening_squared};
  lanes found[NBODY_GROUP];
  memset(found, 0, (size_t)count * sizeof *found);
  for (int64_t first = arrays->massive.first / NBODY_GROUP * NBODY_GROUP;
       first < arrays->massive.first + arrays->massive.count; first += CACHED_SOURCES)
    for (int i = 0; i < count; i++)
      found[i] = is_common ? survey_one(arrays, NBODY_POTENTIAL, newton, start + i, first, found[i])
                           : survey_one(arrays, surveying->kind, arrays->law, start + i, first, found[i]);
  for (int i = 0; i < count; i++) {
    double largest = 0;
    for (int lane = 0; lane < FW_LANES; lane++)
      largest = found[i][lane] > largest ? found[i][lane] : largest;
    arrays->measure[start + i] = surveying->kind == NBODY_POTENTIAL ? nbody_add_lanes(found[i]) : largest;
  }
}

static fw_status survey(struct fw_stream *stream, const struct nbody_arrays *arrays, enum nbody_survey kind) {
  nbody_for_each(fw_divide_up(arrays->own.count, NBODY_GROUP),
                 nbody_threads_for(arrays->own.count * arrays->massive.count), false, survey_group,
                 &(struct surveying){arrays, kind});
  return FW_OK;
}

FW_DEFINE_KERNELS(nbody_survey_kernels) = {survey};
