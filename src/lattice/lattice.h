// The solver's own state, for the files that make it up.
#pragma once

#include "lattice/observables.h"
#include "lattice/parameters.h"
#include "lattice/propagators.h"

// NULL where the case has none.
struct lattice_records {
  struct fw_series *plaquette, *spatial, *temporal, *link_trace, *polyakov, *delta_h, *accepted;
  struct fw_series *update, *wilson_loops, *e_plaquette, *e_clover, *charge, *pion, *condensate;
};

struct lattice {
  struct fw_job *job;
  struct lattice_case given;
  struct lattice_domain domain;
  struct lattice_field field;
  int64_t done;   // updates, those of thermalization among them; or configurations measured
  int rejections; // of trajectories in a row, since this invocation began

  // Scratch for HMC and for the flow.
  struct lattice_field spare;
  void *momenta;

  struct lattice_polyakov polyakov;
  char *loop_scratch;
  struct lattice_quarks quarks;
  struct lattice_partner antiquark;
  struct lattice_hmc hmc;
  struct lattice_records records;
};

// plan.c: what the case will cost, and the choices that depend on that.
fw_status lattice_plan(struct lattice *self);
const char *lattice_snapshot_name(const struct lattice *self, struct fw_arena *arena, int64_t number);
bool lattice_needs_spare_field(const struct lattice_case *given);

// measure.c. Collective. `number` counts the recorded updates, or the files, from 1.
void lattice_create_records(struct lattice *self);
double lattice_record_bytes(const struct lattice *self);
void lattice_record(const struct lattice *self, struct fw_series *series, const void *row);
fw_status lattice_measure_series(struct lattice *self);
fw_status lattice_measure(struct lattice *self, int64_t number);

// results.c
fw_status lattice_describe_results(void *context, struct fw_contents *results);

// bench_parts.c
fw_status lattice_bench_parts(void *context, struct fw_bench *bench);
