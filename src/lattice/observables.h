// Observables of the gauge field alone. Collective, and the same bit for bit on any split.
#pragma once

#include "lattice/field.h"

struct lattice_plaquettes {
  double all, spatial, temporal, link_trace;
};

#define LATTICE_NO_TWIST ((struct lattice_complex){1, 0})

fw_status lattice_plaquettes(const struct lattice_field *field, struct lattice_complex twist,
                             struct lattice_plaquettes *plaquettes);

// The clover field's energy density and topological charge.
fw_status lattice_clover(const struct lattice_field *field, double *energy, double *charge);

// Lines along t, which grow as they pass from rank to rank.
struct lattice_polyakov {
  const struct lattice_field *field;
  char *lines;
  struct fw_halo *passing;
};
size_t lattice_polyakov_bytes(const struct lattice_layout *layout);
fw_status lattice_polyakov_create(struct lattice_polyakov *polyakov, const struct lattice_field *field);
fw_status lattice_polyakov_loop(const struct lattice_polyakov *polyakov, struct lattice_complex *loop);

// All rectangles of up to `space` by `time` links, as loops[R - 1][T - 1]. `scratch` is on the device.
size_t lattice_wilson_scratch_bytes(const struct lattice_layout *layout, int time);
fw_status lattice_wilson_loops(const struct lattice_field *field, int space, int time, char *scratch,
                               double *loops);
