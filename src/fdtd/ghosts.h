// Fills the ghost cells of a copy of the state: from the neighbouring ranks, and across the walls.
#pragma once

#include "core/halo.h"
#include "fdtd/engine.h"

struct fdtd_ghosts {
  const struct fdtd_engine *engine;
  struct fw_halo *halo; // NULL where one rank has the whole grid
  struct fdtd_wrap wraps[3];
};

fw_status fdtd_create_ghosts(const struct fdtd_engine *engine, struct fdtd_ghosts *ghosts);

// Takes the Bloch phases of a member of the sweep.
void fdtd_phase_ghosts(struct fdtd_ghosts *ghosts, int member);

// The slab's first and last FDTD_GHOSTS planes must be ready at the start, and the rest at the finish.
fw_status fdtd_start_ghosts(const struct fdtd_ghosts *ghosts, void *state);
fw_status fdtd_finish_ghosts(const struct fdtd_ghosts *ghosts, void *state);
