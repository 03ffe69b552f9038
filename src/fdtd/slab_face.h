// Where, beside a face between two slabs, more of the ghosts is needed than the plain steps take.
#pragma once

#include "fdtd/monitors.h"

// It lies below plane `z`.
struct fdtd_slab_face {
  const struct fdtd_layout *layout;
  int z, peer;
  bool is_joined;
  bool *is_near, *is_sampled; // [y][segment]; what is near counts as sampled too
  bool has_near;
};

// Fills in all from `is_near` on. The ranks on both sides find the same.
void fdtd_mark_face(struct fw_arena *arena, const struct fdtd_engine *engine,
                    const struct fdtd_medium *medium, const struct fdtd_monitors *monitors,
                    struct fdtd_slab_face *face);
