// The Wilson flow. Collective.
#pragma once

#include "lattice/field.h"

// Each has a value for the start and for each step.
struct lattice_flow_history {
  double *e_plaquette, *e_clover, *charge;
};

// Flows `field` itself. `generators` is device memory for a matrix of the algebra on each link.
fw_status lattice_flow(const struct lattice_field *field, void *generators, double step, int64_t steps,
                       struct lattice_flow_history history);
