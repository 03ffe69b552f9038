// Pure-gauge updates: one sweep of heat bath or Metropolis, and some of over-relaxation. Collective.
#pragma once

#include "lattice/field.h"

struct lattice_sweeps {
  struct lattice_update rule; // `links`, `mu` and `number` are filled in here
  int overrelaxations;

  const struct lattice_field *field;
  struct fw_recording *recording;
};

// With LATTICE_OVERRELAXATION as its rule, an update has only the over-relaxations.
int lattice_sweep_count(const struct lattice_sweeps *sweeps);

fw_status lattice_sweeps_create(struct lattice_sweeps *sweeps, const struct lattice_field *field);
fw_status lattice_sweep(struct lattice_sweeps *sweeps, uint32_t number);
