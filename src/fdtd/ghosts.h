// Fills the ghost cells of a copy of the state: from the neighbouring ranks, and across the walls.
#pragma once

#include "fdtd/exchange.h"

struct fdtd_ghosts {
  const struct fdtd_engine *engine;
  struct fdtd_exchange exchange;
  struct fdtd_wrap wraps[3];
};

fw_status fdtd_create_ghosts(const struct fdtd_engine *engine, const struct fdtd_medium *medium,
                             const struct fdtd_monitors *monitors, struct fdtd_ghosts *ghosts);

// Takes the Bloch phases of a member of the sweep.
void fdtd_phase_ghosts(struct fdtd_ghosts *ghosts, int member);

// After fdtd_start_exchange, once all planes are ready.
fw_status fdtd_finish_ghosts(const struct fdtd_ghosts *ghosts, void *state);

// Starts the exchange too.
fw_status fdtd_fill_ghosts(const struct fdtd_ghosts *ghosts, void *state);
