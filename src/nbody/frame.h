// The frame and units that the state is kept in. They let single precision serve a cluster that is far from
// the origin, or given in metres, and they keep the exact sums in their range.
#pragma once

#include "nbody/bodies.h"
#include "nbody/parameters.h"

// In single precision it follows the bodies: see centering.h.
//
// The units are powers of two, and a system near the origin and at rest is not moved, so that converting
// rounds nothing.
struct nbody_frame {
  double length, time;
  double origin[3], velocity[3]; // in the user's units, at time 0
  double dynamical_time;         // roughly, as a power of two

  // Of the mass: what, placed among the bulk, would give its tides and its pulls. They are small for a moon
  // and its planet beside their sun.
  double near_share, pull_share;
};

// Where half of the bodies are, whatever a few far ones do.
struct nbody_bulk {
  double middle[3], radius;
};

// Of vectors of three doubles, `stride` bytes apart.
struct nbody_bulk nbody_bulk_of(const void *vectors, size_t stride, int64_t count);

struct nbody_frame nbody_frame_at_rest(const struct nbody_settings *settings, double radius, double mass);

// Starts at the bulk of the bodies, and moves with their center of mass.
struct nbody_frame nbody_frame_of(const struct nbody_settings *settings, const struct nbody_body *bodies,
                                  int64_t count);
