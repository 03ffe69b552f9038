#include "nbody/culprits.h"

#include <float.h>
#include <string.h>

struct nbody_jolts nbody_find_jolts(const struct nbody_system *system, const double center_velocity[3],
                                    double *energies) {
  const struct nbody_frame *frame = &system->frame;
  struct nbody_jolts jolts = {{0, 0}};
  double largest[2] = {-1, -1}, v[3];
  for (int64_t i = 0; i < system->order.massive; i++) {
    nbody_get_vector(system->host.velocity, i, v);
    for (int axis = 0; axis < 3; axis++)
      v[axis] -= (center_velocity[axis] - frame->velocity[axis]) * frame->time / frame->length;
    const double energy = system->host.mass[i] * (nbody_dot(v, v) / 2 + system->host.measure[i]);
    const double change = fabs(energy - energies[i]);
    energies[i] = energy;
    if (change > largest[0]) {
      jolts = (struct nbody_jolts){{i, jolts.bodies[0]}};
      largest[1] = largest[0];
      largest[0] = change;
    } else if (change > largest[1]) {
      jolts.bodies[1] = i;
      largest[1] = change;
    }
  }
  return jolts;
}

const char *nbody_name_pair(const struct nbody_system *system, int64_t body, int64_t other) {
  struct fw_arena *arena = system->job->arena;
  const int64_t given[2] = {nbody_given_at(system->order, body), nbody_given_at(system->order, other)};
  const int64_t first = fw_min(given[0], given[1]), second = fw_max(given[0], given[1]);
  const char *lines =
      system->lines ? fw_format(arena, " (lines %d and %d)", system->lines[first], system->lines[second])
                    : "";
  return fw_format(arena, "bodies %ld and %ld%s", first + 1, second + 1, lines);
}

const char *nbody_name_neighbours(const struct nbody_system *system, int64_t body) {
  double least = DBL_MAX, own[3], other[3], velocity[3];
  int64_t nearest = body;
  nbody_locate(system, body, own, velocity);
  for (int64_t i = 0; i < system->count; i++) {
    nbody_locate(system, i, other, velocity);
    const double distance = nbody_distance(own, other);
    if (i != body && system->masses[i] + system->masses[body] > 0 && distance < least) {
      least = distance;
      nearest = i;
    }
  }
  return fw_format(system->job->arena, "%s, %.3g apart", nbody_name_pair(system, body, nearest),
                   least * system->frame.length);
}

fw_status nbody_name_closest_pair(struct nbody_system *system, const char **text) {
  FW_LOCAL_ARENA(scratch);
  const size_t bytes = (size_t)system->count * sizeof(double);
  const void *potentials = memcpy(fw_allocate(&scratch, 1, bytes), system->host.measure, bytes);
  FW_TRY(nbody_survey(system, NBODY_NEARNESS, system->device.law));
  int64_t body = 0;
  for (int64_t i = 1; i < system->count; i++)
    body = system->host.measure[i] > system->host.measure[body] ? i : body;
  *text = nbody_name_neighbours(system, body);
  memcpy(system->host.measure, potentials, bytes);
  return FW_OK;
}
