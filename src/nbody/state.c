// What a checkpoint holds.
#include "nbody/run.h"

static void add_rows(const struct nbody_system *system, struct fw_contents *state, const char *path,
                     const char *description, double *values, int rows) {
  fw_add_array(state, (struct fw_array){path,
                                        "scaled",
                                        description,
                                        FW_FLOAT64,
                                        3,
                                        {fw_divide_up(system->count, NBODY_GROUP), rows, NBODY_GROUP},
                                        .data = values});
}

// A struct all of whose members have 8 bytes.
static void add_words(struct fw_contents *state, const char *path, const char *description, void *words,
                      size_t bytes) {
  fw_add_array(state,
               (struct fw_array){path, "1", description, FW_UINT64, 1, {(int64_t)bytes / 8}, .data = words});
}

fw_status nbody_describe_state(void *context, struct fw_contents *state) {
  struct nbody_run *run = context;
  const struct nbody_system *system = &run->system;
  const struct nbody_arrays *host = &system->host;
  if (run->progress.targets > 0) { // which is not so before a restore
    FW_TRY(nbody_fetch_state(run));
    FW_TRY(nbody_list_snapshots(run));
  }
  fw_add_column(state, "/state/mass", system->settings.units.mass, "mass", system->masses, system->count);
  fw_add_column(state, "/state/energy", "scaled", "at the latest output", run->energies, system->count);
  add_rows(system, state, "/state/position", "position", host->position, 3);
  add_rows(system, state, "/state/velocity", "velocity", host->velocity, 3);
  add_rows(system, state, "/state/acceleration", "acceleration", host->acceleration, 3);
  add_rows(system, state, "/state/potential", "of the masses, at the latest output", host->measure, 1);
  if (system->settings.integrator == NBODY_HERMITE) {
    add_rows(system, state, "/state/jerk", "jerk", host->jerk, 3);
    add_rows(system, state, "/state/leftover", "rounding of the position", host->leftover, 3);
    add_rows(system, state, "/state/last_tick", "end of the latest step", host->last_tick, 1);
    add_rows(system, state, "/state/step", "length of the next step", host->step, 1);
  }
  add_words(state, "/state/frame", "of the state", &run->system.frame, sizeof system->frame);
  add_words(state, "/state/progress", "how far the run has come", &run->progress, sizeof run->progress);
  add_words(state, "/state/jolts", "bodies whose energy changed most", &run->jolts, sizeof run->jolts);
  add_words(state, "/state/step_times", "how long steps took", &run->times, sizeof run->times);
  return FW_OK;
}
