// A run as the solver's functions share it.
#pragma once

#include "nbody/body_file.h"
#include "nbody/culprits.h"
#include "nbody/diagnostics.h"
#include "nbody/integrator.h"
#include "nbody/step_times.h"

struct nbody_run {
  struct nbody_system system;
  struct fw_arena *file_arena; // holds the file's bodies until they are in the system
  struct nbody_file file;

  const struct nbody_method *method;
  void *integrator;
  struct nbody_timeline timeline;
  struct nbody_progress progress;

  struct fw_series *series;
  double *energies; // of each body at the latest output
  struct nbody_jolts jolts;
  int64_t listed_snapshots; // in the XDMF file

  struct nbody_step_times times;
  int64_t strides;     // since the program started
  double step_seconds; // of the strides since the last that took a step
};

// All are collective.

// Measures the system where all bodies have met, appends a row to the series, and writes any snapshot.
fw_status nbody_put_out(struct nbody_run *run);

// Brings the XDMF file up to date.
fw_status nbody_list_snapshots(struct nbody_run *run);

// Fails where the latest row's energy error is past the limit.
fw_status nbody_check_energy(struct nbody_run *run, struct fw_advance *done);

fw_status nbody_fail_stuck(struct nbody_run *run, int64_t body, struct fw_advance *done);

fw_status nbody_describe_state(void *context, struct fw_contents *state);

fw_status nbody_describe_results(void *context, struct fw_contents *results);

// Makes the host's state current.
static inline fw_status nbody_fetch_state(struct nbody_run *run) {
  if (!run->system.is_working)
    return FW_OK;
  FW_TRY(nbody_share_state(&run->system));
  return run->method->fetch_state ? run->method->fetch_state(run->integrator) : FW_OK;
}

static inline int64_t nbody_outputs(const struct nbody_run *run) {
  return run->series->array.shape[0];
}

// Of the latest step, which for Hermite only some bodies have taken.
static inline double nbody_now(const struct nbody_run *run) {
  const struct nbody_progress *progress = &run->progress;
  return progress->mark.time + progress->leg.span * ((double)progress->tick / NBODY_TICKS);
}
