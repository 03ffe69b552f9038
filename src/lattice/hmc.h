// Hybrid Monte Carlo, for the gauge field alone or with two flavours of quarks. Collective.
#pragma once

#include "lattice/krylov.h"

enum { LATTICE_MOST_TERMS = 5 };

enum lattice_integrator { LATTICE_OMELYAN, LATTICE_LEAPFROG };

// The quarks' determinant is a product of terms: for each kappa its ratio to the next, and for the last its
// own.
struct lattice_hmc_options {
  double beta, length;
  enum lattice_integrator integrator;
  int terms; // 0 without quarks
  double kappas[LATTICE_MOST_TERMS];
  // Of each term and then of the gauge action, within each drift of the one before. 0 shares that one's
  // steps.
  int steps[LATTICE_MOST_TERMS + 1];
  double tolerance, force_tolerance;
  uint64_t seed;
};

struct lattice_hmc {
  struct lattice_hmc_options options;
  const struct lattice_field *field, *saved;
  struct lattice_quarks *quarks;
  void *momenta;
  void *pseudofermions[LATTICE_MOST_TERMS];
  struct lattice_spinors x, y;
  double owed[LATTICE_MOST_TERMS + 1]; // kicks wait for the next drift, so that neighbouring ones are one
};

double lattice_hmc_bytes(const struct lattice_domain *domain, int terms);

// `saved` and `momenta` are scratch between trajectories.
fw_status lattice_hmc_create(struct lattice_hmc *hmc, struct lattice_hmc_options options,
                             const struct lattice_field *field, const struct lattice_field *saved,
                             void *momenta, struct lattice_quarks *quarks);

// Without `may_reject` the new field is kept whatever its energy.
fw_status lattice_trajectory(struct lattice_hmc *hmc, uint32_t number, bool may_reject, double *delta_h,
                             bool *is_accepted);

// The parts of a trajectory. lattice_hmc_draw also gives the quarks' action.
struct lattice_energy {
  double kinetic, gauge, quarks;
};
fw_status lattice_hmc_draw(struct lattice_hmc *hmc, uint32_t number, double *quark_action);
fw_status lattice_hmc_energy(struct lattice_hmc *hmc, struct lattice_energy *energy);
fw_status lattice_hmc_integrate(struct lattice_hmc *hmc, double length);

// Adds `step` times the force of a term to the momenta; that of the gauge action is the one after the last.
fw_status lattice_hmc_kick(struct lattice_hmc *hmc, int term, double step);
