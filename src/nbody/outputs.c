// What a run tells and writes: outputs, failures, its state and its results.
#include "nbody/run.h"

#include "core/log.h"
#include "core/ranks.h"
#include "core/timers.h"
#include "nbody/results.h"

static fw_status list_snapshots(struct nbody_run *run) {
  if (!run->system.settings.writes_snapshots || run->listed_snapshots == nbody_outputs(run))
    return FW_OK;
  run->listed_snapshots = nbody_outputs(run);
  return nbody_write_xdmf(&run->system, run->series->array.data, nbody_outputs(run));
}

static fw_status measure(struct nbody_run *run, struct nbody_diagnostics *row) {
  struct nbody_system *system = &run->system;
  FW_TRY(nbody_share_state(system));
  FW_TRY(nbody_survey(system, NBODY_POTENTIAL, system->device.law));
  const bool is_first = nbody_outputs(run) == 0;
  const struct nbody_diagnostics first = is_first ? *row : nbody_series_row(run->series, 0);
  *row = nbody_diagnose(system, run->progress.mark.time, is_first ? NULL : &first);
  run->jolts = nbody_find_jolts(system, row->center_velocity, run->energies);
  return FW_OK;
}

fw_status nbody_put_out(struct nbody_run *run) {
  const enum fw_phase phase = fw_enter_phase(FW_OUTPUT);
  const struct nbody_system *system = &run->system;
  struct nbody_diagnostics row = {0};
  if (system->is_working)
    FW_TRY(measure(run, &row));
  FW_TRY(fw_broadcast(&row, sizeof row));
  if (!isfinite(row.given.kinetic + row.potential + row.force_virial))
    return fw_fail(
        "at t = %.9g the bodies' energies or forces are not finite; any earlier checkpoint stands. "
        "Check the units, and take shorter steps or set softening",
        row.time);
  nbody_append_series(run->series, &row);
  if (system->settings.writes_snapshots && system->job->folder) {
    FW_TRY(nbody_write_snapshot(system, nbody_outputs(run) - 1, row.time));
    // Ever less often, so that a long list is not written over and over.
    if (nbody_outputs(run) > run->listed_snapshots + run->listed_snapshots / 64)
      FW_TRY(list_snapshots(run));
  }
  fw_enter_phase(phase);
  return FW_OK;
}

static const char *remedy(const struct nbody_settings *settings) {
  const bool is_single = settings->precision == FW_SINGLE;
  if (settings->integrator == NBODY_HERMITE)
    return is_single ? "a smaller eta, softening or double precision" : "a smaller eta or softening";
  return "a smaller step, softening or hermite";
}

fw_status nbody_check_energy(struct nbody_run *run, struct fw_advance *done) {
  struct nbody_system *system = &run->system;
  const struct nbody_diagnostics row = nbody_series_row(run->series, nbody_outputs(run) - 1);
  if (!(fabs(row.centered.energy_error) > system->settings.max_energy_error))
    return FW_OK;
  const char *closest = "";
  FW_TRY(nbody_fetch_state(run));
  if (system->is_working)
    FW_TRY(nbody_name_closest_pair(system, &closest));
  done->keep_state = true;
  return FW_ON_RANK_0(fw_fail(
      "at t = %.9g the energy error is %.3g, past max_energy_error = %g. The closest pair is %s; since the "
      "last output %s have changed their energy most. Close encounters are not regularised: start again with "
      "%s, or --resume with a larger max_energy_error",
      row.time, row.centered.energy_error, system->settings.max_energy_error, closest,
      nbody_name_pair(system, run->jolts.bodies[0], run->jolts.bodies[1]), remedy(&system->settings)));
}

fw_status nbody_fail_stuck(struct nbody_run *run, int64_t body, struct fw_advance *done) {
  const struct nbody_system *system = &run->system;
  FW_TRY(nbody_fetch_state(run));
  done->keep_state = true;
  return FW_ON_RANK_0(fw_fail("at t = %.15g no step is short enough for %s. Collisions and hard binaries are "
                              "not regularised: start again with softening%s",
                              nbody_now(run), nbody_name_neighbours(system, body),
                              system->settings.precision == FW_SINGLE ? " or double precision" : ""));
}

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
    FW_TRY(list_snapshots(run));
  }
  fw_add_column(state, "/state/mass", system->settings.units.mass, "mass", system->masses, system->count);
  fw_add_column(state, "/state/energy", "scaled", "at the latest output", run->energies, system->count);
  add_rows(system, state, "/state/position", "position", host->position, 3);
  add_rows(system, state, "/state/velocity", "velocity", host->velocity, 3);
  add_rows(system, state, "/state/acceleration", "acceleration", host->acceleration, 3);
  add_rows(system, state, "/state/potential", "at the latest output", host->measure, 1);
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

fw_status nbody_describe_results(void *context, struct fw_contents *results) {
  struct nbody_run *run = context;
  struct nbody_system *system = &run->system;
  const struct nbody_progress *progress = &run->progress;
  if (system->is_working && progress->steps > 0)
    FW_TRY(run->method->evaluate(run->integrator)); // the checkpoint has been written
  FW_TRY(nbody_fetch_state(run));
  nbody_describe_bodies(system, progress->mark.time, results);
  nbody_describe_fractions(results);
  const struct nbody_diagnostics last = nbody_series_row(run->series, nbody_outputs(run) - 1);
  fw_say("at t = %.9g, after %ld steps: energy error %.3g, Q = %.4g, half-mass radius %.4g", last.time,
         progress->steps, last.centered.energy_error, last.centered.virial_ratio,
         last.lagrangian_radii[NBODY_HALF_MASS]);
  fw_add_integer(results, "/timing/steps", "count", progress->steps);
  fw_add_integer(results, "/timing/steps", "body_steps", progress->body_steps);
  nbody_describe_step_times(&run->times, system->count, results);
  return FW_OK;
}
