// King's model, in King radii, with G and the velocity parameter both 1.
#pragma once

#include "core/arena.h"

struct nbody_king_shell {
  double radius, depth; // of the potential, from the tidal radius
  double mass;          // within
};

// From the center to the tidal radius.
struct nbody_king {
  struct nbody_king_shell *shells;
  int64_t count;
};

struct nbody_king nbody_solve_king(struct fw_arena *arena, double w0);

// Where this fraction of the mass lies within.
struct nbody_king_shell nbody_king_shell_at(const struct nbody_king *king, double fraction);
