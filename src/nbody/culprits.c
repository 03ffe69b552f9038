#include "nbody/culprits.h"

#include <float.h>

struct nbody_jolts nbody_find_jolts(const struct nbody_system *system, double *energies) {
  struct nbody_jolts jolts = {{0, 0}};
  double largest[2] = {-1, -1}, v[3];
  for (int64_t i = 0; i < system->count; i++) {
    nbody_get_vector(system->host.velocity, i, v);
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
  const int64_t first = fw_min(body, other), second = fw_max(body, other);
  const char *lines =
      system->lines ? fw_format(arena, " (lines %d and %d)", system->lines[first], system->lines[second])
                    : "";
  return fw_format(arena, "bodies %ld and %ld%s", first + 1, second + 1, lines);
}

static void locate(const struct nbody_system *system, int64_t body, double position[3]) {
  const struct nbody_arrays *host = &system->host;
  const double elapsed =
      host->clock ? ((double)host->clock->tick - host->last_tick[body]) * host->clock->tick_length : 0;
  for (int axis = 0; axis < 3; axis++) {
    const int64_t at = nbody_at(body, axis, 3);
    position[axis] =
        host->position[at] + elapsed * (host->velocity[at] + elapsed / 2 * host->acceleration[at]);
  }
}

const char *nbody_name_neighbours(const struct nbody_system *system, int64_t body) {
  double least = DBL_MAX, own[3], other[3];
  int64_t nearest = body;
  locate(system, body, own);
  for (int64_t i = 0; i < system->count; i++) {
    locate(system, i, other);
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
  FW_TRY(nbody_survey(system, NBODY_NEARNESS, system->device.law));
  int64_t body = 0;
  for (int64_t i = 1; i < system->count; i++)
    body = system->host.measure[i] > system->host.measure[body] ? i : body;
  *text = nbody_name_neighbours(system, body);
  return nbody_survey(system, NBODY_POTENTIAL, system->device.law);
}
