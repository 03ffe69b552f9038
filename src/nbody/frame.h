// The frame and units that the state is kept in. They let single precision serve a cluster that is far from
// the origin, or given in metres, and they keep the exact sums in their range.
#pragma once

#include "nbody/bodies.h"

// The units are powers of two, and a system near the origin and at rest is not moved, so that converting
// rounds nothing.
struct nbody_frame {
  double length, time;
  double origin[3], velocity[3]; // in the user's units, at time 0
  double dynamical_time;         // roughly, as a power of two
};

struct nbody_frame nbody_frame_at_rest(double radius, double G_mass);

// Follows the bulk of the bodies, whatever a few far ones do.
struct nbody_frame nbody_frame_of(const struct nbody_body *bodies, int64_t count, double G);
