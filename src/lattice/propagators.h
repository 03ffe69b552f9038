// Observables from the inverse of the Dirac operator. Collective.
#pragma once

#include "lattice/krylov.h"

// The antiquark of a charged pion, which sees another flux.
struct lattice_partner {
  const double *phases;
  struct lattice_spinors solution;
};

// Solves for the unit sources at the origin from `first` on, into quarks->solution.
fw_status lattice_solve_point_sources(struct lattice_quarks *quarks, double kappa, double tolerance,
                                      int first, int batch);

// The correlator at each t, from a point source at the origin. `partner` may be NULL.
fw_status lattice_pion(struct lattice_quarks *quarks, const struct lattice_partner *partner, double kappa,
                       double tolerance, double *correlator);

// Re tr M^-1 / 12 V, from Z4 noise.
fw_status lattice_condensate(struct lattice_quarks *quarks, double kappa, double tolerance, int vectors,
                             struct lattice_dice dice, double *condensate);
