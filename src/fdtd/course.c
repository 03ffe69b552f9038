#include "fdtd/course.h"

#include "core/log.h"
#include "fdtd/currents.h"
#include "fdtd/frames.h"
#include "fdtd/state.h"

#include <string.h>

enum { PASSES_A_CHECK = 2 * FDTD_CHUNK };

// Cell steps in about a second, on a GPU and on some cores.
static const double gpu_budget = 1e11, cpu_budget = 2e9;

// After the sources the energy cannot grow. But poles may have held most of it whenever the peak was looked
// for.
static const double most_growth = 10, most_growth_with_poles = 1e4;

// Spectra are cut off by about the root of the energy left.
static const double harmless_remainder = 1e-5;

fw_status fdtd_enter_member(struct fdtd_simulation *simulation) {
  const int member = (int)simulation->course.member;
  struct fdtd_stepper *stepper = &simulation->stepper;
  fw_arena_free(simulation->member_device.arena);
  memset(simulation->chunks, 0, sizeof simulation->chunks);
  if (fdtd_is_idle(&simulation->grid))
    return FW_OK;
  FW_LOCAL_ARENA(arena);
  fdtd_phase_ghosts(&stepper->ghosts, member);
  fdtd_rewind_sources(simulation->member_device.arena, &simulation->sources, member);
  double *signals = FW_NEW(&arena, double, stepper->signal_count);
  for (int64_t step = 0; step < 2 * fdtd_passes_of(simulation->course.steps[member]); step++)
    fdtd_next_signals(&simulation->sources, step, signals);
  struct fdtd_drive drive = {&arena, &simulation->engine,   &simulation->medium,
                             member, stepper->signal_count, simulation->scene.materials.current_count > 0};
  fdtd_drive_sources(&simulation->sources, &drive);
  return fdtd_upload_drive(&drive, &simulation->member_device, stepper->injections);
}

static fw_status put_passes(const struct fdtd_simulation *simulation, int first_slot, int end_slot) {
  const struct fdtd_monitors *monitors = &simulation->monitors;
  for (int slot = first_slot, state = simulation->engine.current; slot < end_slot; slot++) {
    FW_TRY(fdtd_take_pass(&simulation->stepper, slot, state));
    state = fdtd_copy_after_pass(&simulation->engine, state);
    for (int i = 0; i < monitors->count; i++)
      FW_TRY(fdtd_accumulate_if_due(&monitors->list[i].recorder, (int)simulation->course.member,
                                    (struct fw_slab){first_slot, end_slot - first_slot}, slot, state));
  }
  return FW_OK;
}

static fw_status launch_chunk(void *simulation) {
  return put_passes(simulation, 0, FDTD_CHUNK);
}

static fw_status put_chunk(void *simulation) {
  const struct fdtd_engine *engine = &((const struct fdtd_simulation *)simulation)->engine;
  return engine->kernels->run_kernels(engine->tiling, launch_chunk, simulation);
}

static fw_status send_inputs(struct fdtd_simulation *simulation, int64_t first_pass, int first_slot,
                             int end_slot) {
  FW_LOCAL_ARENA(arena);
  const struct fdtd_feed *feed = &simulation->stepper.signals;
  const int64_t count = simulation->stepper.signal_count;
  double *signals = FW_NEW(&arena, double, count);
  simulation->stepper.is_silent = simulation->job->purpose != FW_BENCH; // which is to time the sources too
  for (int step = 2 * first_slot; step < 2 * end_slot; step++) {
    fdtd_next_signals(&simulation->sources, 2 * first_pass + step, signals);
    for (int64_t i = 0; i < count; i++) {
      fdtd_set_real(&simulation->grid, feed->host, step * count + i, signals[i]);
      simulation->stepper.is_silent &= signals[i] == 0;
    }
  }
  for (int i = 0; i < simulation->monitors.count; i++)
    FW_TRY(fdtd_send_phasors(&simulation->monitors.list[i].recorder, first_pass));
  return fw_stream_copy(simulation->engine.stream, feed->device, feed->host, feed->bytes);
}

// Within one chunk. A whole one that waits for no other rank is a single launch.
static fw_status take_passes(struct fdtd_simulation *simulation, int64_t first, int64_t end) {
  struct fdtd_engine *engine = &simulation->engine;
  const struct fdtd_feed *tapped = &simulation->stepper.tapped;
  const int first_slot = (int)(first % FDTD_CHUNK), end_slot = first_slot + (int)(end - first);
  FW_TRY(fdtd_ready_poles(simulation));
  if (!fdtd_is_idle(&simulation->grid)) {
    FW_TRY(send_inputs(simulation, first - first_slot, first_slot, end_slot));
    struct fw_recording **chunk = &simulation->chunks[simulation->stepper.is_silent][engine->current];
    const bool is_whole = end - first == FDTD_CHUNK && simulation->grid.busy_ranks == 1;
    if (is_whole && !*chunk)
      FW_TRY(fw_stream_record(&simulation->member_device, engine->stream, put_chunk, simulation, chunk));
    FW_TRY(is_whole ? fw_replay(*chunk) : put_passes(simulation, first_slot, end_slot));
    FW_TRY(fw_stream_copy(engine->stream, tapped->host, tapped->device, tapped->bytes));
    FW_TRY(fw_stream_wait(engine->stream));
  }
  if ((end - first) % 2)
    engine->current = fdtd_copy_after_pass(engine, engine->current);
  return fdtd_extend_traces(&simulation->traces, &simulation->stepper, (int)simulation->course.member,
                            first_slot, end_slot);
}

static fw_status measure_energy(const struct fdtd_simulation *simulation, int64_t passes, double *energy) {
  const double *known = simulation->course.energies + 2 * simulation->course.member;
  FW_TRY(fdtd_total_energy(&simulation->engine, energy));
  const double growth = simulation->scene.materials.current_count > 0 ? most_growth_with_poles : most_growth;
  if (isfinite(*energy) && (known[1] < 0 || *energy <= growth * known[0] || known[0] == 0))
    return FW_OK;
  return fw_fail("the fields diverge by step %ld (time %g). Where a periodic structure or a metal runs into "
                 "the PML, use boundaries: absorber; else try smoothing: diagonal, or a lower courant",
                 2 * passes, 2 * (double)passes * simulation->grid.dt);
}

static fw_status check_energy(struct fdtd_simulation *simulation, int64_t passes) {
  double *known = simulation->course.energies + 2 * simulation->course.member, energy = 0;
  FW_TRY(measure_energy(simulation, passes, &energy));
  if (known[1] < 0)
    known[0] = fmax(known[0], energy);
  if (2 * (double)passes * simulation->grid.dt >= simulation->sources.end)
    known[1] = energy;
  return FW_OK;
}

static bool has_decayed(const struct fdtd_simulation *simulation) {
  const double *known = simulation->course.energies + 2 * simulation->course.member;
  return simulation->decay > 0 && known[1] >= 0 && known[1] <= simulation->decay * known[0] &&
         simulation->course.steps[simulation->course.member] % 2 == 0;
}

static bool has_spectra(const struct fdtd_monitors *monitors) {
  for (int i = 0; i < monitors->count; i++)
    if (monitors->list[i].recorder.frequency_count > 0)
      return true;
  return false;
}

static fw_status report_end(const struct fdtd_simulation *simulation) {
  FW_LOCAL_ARENA(arena);
  const int64_t member = simulation->course.member, steps = simulation->course.steps[member];
  const double time = (double)steps * simulation->grid.dt;
  const char *which = simulation->grid.is_sweep ? fw_format(&arena, "bloch.%ld: ", member) : "";
  double energy = 0;
  FW_TRY(measure_energy(simulation, fdtd_passes_of(steps), &energy));
  const double known = simulation->course.energies[2 * member], peak = known > 0 ? known : energy,
               left = peak > 0 ? energy / peak : 0;
  if (time < simulation->sources.end)
    fw_warn("%sthe run ended at time %g, before the sources did, at %.4g", which, time,
            simulation->sources.end);
  else if (peak == 0)
    fw_warn("%sno field was excited: the sources lie in a perfect conductor, on a wall, or have no amplitude",
            which);
  else if (!has_decayed(simulation) &&
           (simulation->decay > 0 ? left > simulation->decay
                                  : left > harmless_remainder && has_spectra(&simulation->monitors)))
    fw_warn("%sthe run ended by time, at %g, with %.2g of the peak energy left, so spectra may be cut short; "
            "--resume with a later stop goes on",
            which, time, left);
  else
    fw_say("%sended by %s at time %g, after %ld steps, with %.2g of the peak energy left", which,
           has_decayed(simulation) ? "decay" : "time", time, steps, left);
  return FW_OK;
}

static fw_status start_next_member(struct fdtd_simulation *simulation) {
  const struct fdtd_engine *engine = &simulation->engine;
  const struct fdtd_lists *lists = &simulation->stepper.lists;
  simulation->course.member++;
  if (!fdtd_is_idle(&simulation->grid)) {
    FW_TRY(fw_stream_clear(engine->stream, engine->copies[engine->current], fdtd_copy_bytes(engine->grid)));
    FW_TRY(fw_stream_clear(engine->stream, lists->poles.state, lists->pole_state_bytes));
    FW_TRY(fw_stream_wait(engine->stream));
  }
  return fdtd_enter_member(simulation);
}

static fw_status take_steps(struct fdtd_simulation *simulation, int64_t most_steps, struct fw_advance *done) {
  const struct fdtd_grid *grid = &simulation->grid;
  int64_t *steps = &simulation->course.steps[simulation->course.member];
  const int64_t first = fdtd_passes_of(*steps);
  const double budget = (simulation->job->device.is_gpu ? gpu_budget : cpu_budget) * grid->busy_ranks /
                        (2 * fdtd_cell_count(grid));
  int64_t end =
      fw_min(first + (int64_t)fmin(fmax(budget, 1), FDTD_CHUNK), (first / FDTD_CHUNK + 1) * FDTD_CHUNK);
  end = fw_min(end, fdtd_next_frame(simulation, first));
  done->steps = *steps % 2 ? 1 : fw_min(2 * end - *steps, most_steps);
  done->work = (double)done->steps * fdtd_cell_count(grid);
  *steps += done->steps;
  end = fdtd_passes_of(*steps);
  if (end == first)
    return FW_OK;
  FW_TRY(take_passes(simulation, first, end));
  if (end % PASSES_A_CHECK == 0)
    FW_TRY(check_energy(simulation, end));
  return fdtd_write_frames(simulation, end);
}

fw_status fdtd_advance_course(struct fdtd_simulation *simulation, int64_t most_steps,
                              struct fw_advance *done) {
  if (simulation->job->purpose == FW_BENCH)
    return take_steps(simulation, most_steps, done);
  const struct fdtd_course *course = &simulation->course;
  const int64_t *steps = &course->steps[course->member];
  if (*steps < simulation->planned && !has_decayed(simulation))
    FW_TRY(take_steps(simulation, fw_min(most_steps, simulation->planned - *steps), done));
  done->fraction =
      ((double)course->member + (double)*steps / (double)simulation->planned) / simulation->grid.members;
  if (*steps < simulation->planned && !has_decayed(simulation))
    return FW_OK;
  FW_TRY(report_end(simulation));
  done->finished = course->member + 1 == simulation->grid.members;
  return done->finished ? FW_OK : start_next_member(simulation);
}
