// Solves M x = b for a batch of sources: BiCGStab or CG on the even sites, in mixed precision. Collective.
#pragma once

#include "lattice/quarks.h"

// Without an odd source, the even solution is that of the Schur operator, and the odd one is kappa H of it.
struct lattice_system {
  double kappa;
  bool is_adjoint;
  int batch;
  struct lattice_spinors source, solution;
  double tolerance; // of |b - M x| / |b| in double precision, for each member
};

// What the first attempt at a batch iterates in.
enum lattice_storage lattice_first_storage(const struct lattice_quarks *quarks, int batch);

// Starts from zero. Fails unless every member meets the tolerance.
fw_status lattice_solve(struct lattice_quarks *quarks, const struct lattice_system *system);
