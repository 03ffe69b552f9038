// The bodies of one snapshot, ready to draw.
#pragma once

#include "core/arena.h"

enum viewer_space { VIEWER_POSITIONS, VIEWER_VELOCITIES };

// Vectors are from the center of mass, over `reach`. They are shuffled, in the same way in every snapshot, so
// that the first few are a fair sample.
struct viewer_bodies {
  int64_t count;
  double time;
  float *vectors[2]; // [space][count][3]
  double reach[2];   // the greatest distance, and the greatest speed
  double extent;     // a half-width that shows nearly all
};

// From a snapshot or a results.h5.
fw_status viewer_read_bodies(struct fw_arena *arena, const char *path, struct viewer_bodies *bodies);
