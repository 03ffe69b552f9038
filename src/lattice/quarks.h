// The Wilson-Dirac operator on a gauge field, and the spinors that it acts on. Collective.
#pragma once

#include "lattice/field.h"

enum { LATTICE_HOP_FLOP = 1320 }; // for each site written, by convention

enum lattice_method { LATTICE_BICGSTAB, LATTICE_CG };

// How the numbers of a spinor are stored.
enum lattice_storage { LATTICE_IN_HALF, LATTICE_IN_SINGLE, LATTICE_IN_DOUBLE };

enum lattice_iteration { LATTICE_ITERATE_IN_HALF, LATTICE_ITERATE_IN_SINGLE, LATTICE_ITERATE_IN_EITHER };

// Both parities, in double precision, for a batch.
struct lattice_spinors {
  void *at[2];
};

struct lattice_quark_options {
  int64_t flux;
  bool is_antiperiodic;
  enum lattice_method method;
  enum lattice_iteration iteration;
  int64_t most_iterations;
  int most_batch;
};

struct lattice_quarks {
  struct lattice_quark_options options;
  struct lattice_domain *domain;
  const struct lattice_field *fields[2]; // by precision: the chain's own, and `converted`
  struct lattice_field converted;
  void *packed_links;
  bool are_links_packed; // since they last changed
  lattice_kernel *pack_links;
  const struct lattice_iteration_kernels *kernels[2]; // by storage
  const double *phases;                               // of the flux that is in use
  double lift; // spinors are kept multiplied by exp(lift d), where d is their distance in time from 0

  // For the solvers.
  struct lattice_spinors source, solution;
  void *residual; // the true one
  void *faces;
  struct {
    void *x, *r, *p, *v, *t, *odd, *shadow;
  } work;
  struct lattice_scalars *scalars, *host_scalars;
  struct lattice_recorded_round **rounds;
  int64_t round_count;
  int64_t solves, iterations; // so far, counting each member of a batch
  double hop_flop;
};

// One parity of `batch` spinors in double precision.
size_t lattice_spinor_bytes(const struct lattice_domain *domain, int batch);
double lattice_quarks_bytes(const struct lattice_domain *domain, enum fw_precision precision, int batch);

fw_status lattice_quarks_create(struct lattice_quarks *quarks, const struct lattice_field *field,
                                struct lattice_quark_options options);
fw_status lattice_spinors_create(const struct lattice_domain *domain, int batch,
                                 struct lattice_spinors *spinors);

// A table for quarks->phases.
fw_status lattice_flux_phases(const struct lattice_domain *domain, int64_t flux, const double **phases);

// Call it after the links have changed.
fw_status lattice_quarks_follow_links(struct lattice_quarks *quarks);

// Packs the links, if such hops need that. Call it before hops in half precision, which may be recorded.
fw_status lattice_ready_hops(struct lattice_quarks *quarks, enum lattice_storage storage, int batch);

struct lattice_quark_links lattice_quark_links_in(const struct lattice_quarks *quarks,
                                                  enum fw_precision precision);
struct lattice_launch lattice_launch_on_spinors(const struct lattice_quarks *quarks,
                                                enum lattice_storage storage, int parity, int batch);

// Runs a hop onto the launch's parity, with the links filled in.
fw_status lattice_hop(struct lattice_quarks *quarks, enum lattice_storage storage,
                      struct lattice_launch launch, struct lattice_hop hop);

// (1 - kappa^2 H_eo H_oe), or its adjoint.
struct lattice_schur {
  enum lattice_storage storage;
  double kappa;
  bool is_adjoint;
  int batch;
};

// `odd` is scratch. With `takes_sums` the domain is left with those of `out` and, as `add`, of `in`.
fw_status lattice_apply_schur(struct lattice_quarks *quarks, struct lattice_schur schur, void *out, void *in,
                              void *odd, const void *shadow, bool takes_sums);

// Runs a combination on one parity, and gives each member's sums where they are asked for.
fw_status lattice_combine(struct lattice_quarks *quarks, int parity, int batch,
                          struct lattice_combination combination, lattice_sums *sums);
