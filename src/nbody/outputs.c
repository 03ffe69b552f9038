// What a run tells and writes: outputs, failures and results.
#include "nbody/run.h"

#include "core/log.h"
#include "core/ranks.h"
#include "core/timers.h"
#include "nbody/results.h"

fw_status nbody_list_snapshots(struct nbody_run *run) {
  if (!run->system.settings.writes_snapshots || run->listed_snapshots == nbody_outputs(run))
    return FW_OK;
  run->listed_snapshots = nbody_outputs(run);
  return nbody_write_xdmf(&run->system, run->series->array.data, nbody_outputs(run));
}

static fw_status measure(struct nbody_run *run, struct nbody_diagnostics *row) {
  struct nbody_system *system = &run->system;
  // Test particles add nothing to the series.
  struct nbody_system wanted = system->settings.writes_snapshots ? *system : nbody_sources_of(system);
  FW_TRY(nbody_share_state(&wanted));
  FW_TRY(nbody_survey(&wanted, NBODY_POTENTIAL, system->device.law));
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
    if (nbody_outputs(run) > run->listed_snapshots + run->listed_snapshots / 16)
      FW_TRY(nbody_list_snapshots(run));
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

fw_status nbody_describe_results(void *context, struct fw_contents *results) {
  struct nbody_run *run = context;
  struct nbody_system *system = &run->system;
  const struct nbody_progress *progress = &run->progress;
  if (system->is_working && progress->steps > 0)
    FW_TRY(run->method->evaluate(run->integrator)); // the checkpoint has been written
  FW_TRY(nbody_fetch_state(run));
  if (system->is_working && nbody_is_mostly_massless(&system->device))
    FW_TRY(nbody_survey(system, NBODY_POTENTIAL, system->device.law));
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
