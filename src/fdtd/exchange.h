// Brings what the ghost planes need from the neighbouring ranks.
#pragma once

#include "core/halo.h"
#include "fdtd/monitors.h"

struct fdtd_exchange {
  const struct fdtd_engine *engine;
  struct fw_halo *planes, *parcels; // NULL where one rank has the whole grid
  struct fw_halo *faces[2];         // of each field, between joined slabs
  struct fdtd_parcel sent, received;
  int sent_planes[2]; // how deep into the slab it reads, at the low and the high end
};

// With `goes_round`, the first and the last rank are neighbours too.
fw_status fdtd_create_exchange(const struct fdtd_engine *engine, const struct fdtd_medium *medium,
                               const struct fdtd_monitors *monitors, bool goes_round,
                               struct fdtd_exchange *exchange);

// For struct fdtd_errands.
fw_status fdtd_trade_faces(const void *exchange, enum fdtd_field field, void *state);

// The planes that are sent must be ready at the start.
fw_status fdtd_start_exchange(const struct fdtd_exchange *exchange, void *state);
fw_status fdtd_finish_exchange(const struct fdtd_exchange *exchange, void *state);
