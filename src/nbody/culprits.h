// Which bodies to blame when a run goes wrong. The host's state must be current; texts are for rank 0.
#pragma once

#include "nbody/system.h"

// The two bodies whose energy has changed most, which a close encounter marks long after it is over.
struct nbody_jolts {
  int64_t bodies[2];
};

// From the host's potential. Compares the bodies' energies about the center of mass with `energies`, and
// renews those.
struct nbody_jolts nbody_find_jolts(const struct nbody_system *system, const double center_velocity[3],
                                    double *energies);

// "bodies 3 and 7 (lines 4 and 8)".
const char *nbody_name_pair(const struct nbody_system *system, int64_t body, int64_t other);

// A body and its nearest neighbour, with their distance. Hermite's bodies are taken at the clock's time.
const char *nbody_name_neighbours(const struct nbody_system *system, int64_t body);

// The same of the closest pair. Collective among the owners; leaves the potential as it was.
fw_status nbody_name_closest_pair(struct nbody_system *system, const char **text);
