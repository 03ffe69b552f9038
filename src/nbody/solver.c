#include "nbody/run.h"

#include "core/log.h"
#include "core/ranks.h"
#include "core/timers.h"
#include "nbody/centering.h"
#include "nbody/models.h"
#include "nbody/results.h"

// Up to these, a step on one core is over before a GPU has passed its results round.
enum { TOO_FEW_FOR_GPU_STEPS = 40, TOO_FEW_FOR_GPU_HERMITE = 128 };

// A lone body never changes, so by default it has outputs only at the start and the end.
static const double lone_body_time = 1e30;

static fw_status plan_model(struct nbody_run *run) {
  struct nbody_system *system = &run->system;
  struct fw_job *job = system->job;
  const struct nbody_model *model = &system->settings.model;
  FW_TRY(nbody_settle_units(job->arena, job->parameters, 0, NULL, &system->settings));
  system->count = model->count;
  system->order = (struct nbody_order){model->count};
  system->frame = nbody_frame_at_rest(&system->settings, nbody_model_radius(model), model->mass);
  job->plan.size_key = "bodies.count";
  fw_say("%ld bodies of a %s model, from seed %ld", model->count, fw_text(job->parameters, "bodies.model"),
         model->seed);
  return FW_OK;
}

static fw_status plan_file(struct nbody_run *run) {
  struct nbody_system *system = &run->system;
  struct fw_job *job = system->job;
  struct nbody_settings *settings = &system->settings;
  const struct nbody_file *file = &run->file;
  run->file_arena = fw_inner_arena(job->arena);
  FW_TRY(
      nbody_read_file(run->file_arena, &job->inputs, settings->file, fw_place(job->parameters, "bodies.file"),
                      settings->law.softening_squared > 0 || settings->law.inverse_length > 0, &run->file));
  FW_TRY(nbody_settle_units(job->arena, job->parameters, file->G, file->units, settings));
  system->count = file->count;
  system->order = nbody_order_of(job->arena, file->bodies, file->count);
  system->lines = file->lines;
  system->frame = nbody_frame_of(settings, file->bodies, file->count);
  job->plan.size_key = "bodies";
  fw_say("%ld bodies from %s", file->count, settings->file);
  return FW_OK;
}

static fw_status refuse_wild_scale(const struct nbody_system *system) {
  const struct nbody_frame *frame = &system->frame;
  if (fabs(log10(frame->length)) < 75 && fabs(log10(frame->time)) < 75)
    return FW_OK;
  return fw_refuse(
      "%s: the system is about %.1g across and changes in about %.1g; choose units in which both "
      "lie between 1e-75 and 1e75",
      fw_place(system->job->parameters, "bodies"), frame->length, frame->time);
}

// Its forces go as (size / length)^2, and would fall below the last level of the exact sums.
static fw_status refuse_long_length(const struct nbody_system *system) {
  const double size = system->frame.length, inverse_length = system->settings.law.inverse_length;
  if (inverse_length == 0 || size * inverse_length >= 1e-6)
    return FW_OK;
  return fw_refuse("%s: length is %g, but the system is only about %.1g across; it may be a million times "
                   "that at most",
                   fw_place(system->job->parameters, "length"), 1 / inverse_length, size);
}

static fw_status spare_the_gpu(const struct nbody_system *system) {
  struct fw_job *job = system->job;
  const bool is_hermite = system->settings.integrator == NBODY_HERMITE;
  if (!job->device.is_gpu || system->count > (is_hermite ? TOO_FEW_FOR_GPU_HERMITE : TOO_FEW_FOR_GPU_STEPS))
    return FW_OK;
  FW_TRY(fw_device_open(&job->device, job->arena, FW_CPU_DEVICE));
  fw_say("so few bodies run faster on the %s, which takes them instead", job->device.name);
  return FW_OK;
}

static void plan_output(const struct nbody_run *run) {
  const struct nbody_settings *settings = &run->system.settings;
  struct fw_plan *plan = &run->system.job->plan;
  const double count = (double)run->system.count,
               outputs = 1 + ceil(settings->end_time / settings->output_every);
  const double series = outputs * sizeof(struct nbody_diagnostics), file = 16384;
  plan->output_bytes = count * NBODY_RESULT_BYTES + series + 4 * file;
  if (settings->writes_snapshots) {
    plan->output_bytes += outputs * (count * NBODY_SNAPSHOT_BYTES + file);
    plan->files = nbody_first_files(run->system.job->arena);
  }
  plan->state_bytes = count * sizeof(double) * (settings->integrator == NBODY_HERMITE ? 20 : 12) + series;
  plan->host_bytes += count * sizeof *run->energies + 2 * series;
}

static fw_status plan(struct fw_job *job, void **context) {
  struct nbody_run *run = *context = FW_NEW(job->arena, struct nbody_run, 1);
  struct nbody_system *system = &run->system;
  const struct nbody_settings *settings = &system->settings;
  system->job = job;
  FW_TRY(nbody_read_settings(job->arena, job->parameters, &system->settings));
  FW_TRY(settings->file ? plan_file(run) : plan_model(run));
  FW_TRY(refuse_wild_scale(system));
  FW_TRY(refuse_long_length(system));
  FW_TRY(nbody_settle_outputs(job->arena, job->parameters,
                              system->count > 1 ? system->frame.dynamical_time : lone_body_time,
                              &system->settings));
  FW_TRY(spare_the_gpu(system));
  fw_say("G = %.9g; the unit of time is %s", settings->units.G, settings->units.time_in_words);
  const bool is_hermite = settings->integrator == NBODY_HERMITE;
  fw_say("%s with %s %g, in %s precision, to t = %.9g with an output every %.9g",
         fw_text(job->parameters, "integrator"), is_hermite ? "eta" : "step",
         is_hermite ? settings->eta : settings->step, settings->precision == FW_SINGLE ? "single" : "double",
         settings->end_time, settings->output_every);

  nbody_plan_system(system);
  run->timeline = nbody_timeline_for(system);
  run->method = is_hermite ? &nbody_hermite : &nbody_fixed_steps;
  FW_TRY(run->method->plan(system, &run->progress, &run->integrator));
  run->series = nbody_create_series(system);
  plan_output(run);
  return FW_OK;
}

static fw_status create(void *context) {
  struct nbody_run *run = context;
  struct nbody_system *system = &run->system;
  FW_TRY(nbody_create_system(system));
  run->energies = FW_NEW(system->job->arena, double, system->count);
  if (run->file.bodies) {
    FW_TRY(nbody_set_bodies(system, run->file.bodies));
    fw_arena_free(run->file_arena);
    run->file.bodies = NULL;
  }
  return system->is_working ? run->method->create(run->integrator) : FW_OK;
}

static fw_status begin(void *context, bool is_restored) {
  struct nbody_run *run = context;
  struct nbody_system *system = &run->system;
  if (!is_restored)
    return system->settings.file || !system->is_working ? FW_OK : nbody_draw_model(system);
  const struct nbody_progress *progress = &run->progress;
  const double reached = progress->leg.pieces ? progress->leg.end.time : progress->mark.time;
  if (system->settings.end_time < reached)
    return fw_refuse(
        "%s: the run %s t = %.9g, so end_time cannot be %.9g", fw_place(system->job->parameters, "end_time"),
        progress->leg.pieces ? "is on its way to" : "has reached", reached, system->settings.end_time);
  if (!system->is_working)
    return FW_OK;
  FW_TRY(nbody_send_state(system));
  return run->method->send_state ? run->method->send_state(run->integrator) : FW_OK;
}

static fw_status center_frame(struct nbody_run *run) {
  run->progress.pause = HUGE_VAL;
  if (!run->system.is_working || run->system.settings.precision != FW_SINGLE)
    return FW_OK;
  FW_TRY(nbody_fetch_state(run));
  run->progress.pause = nbody_center_frame(&run->system, nbody_now(run));
  return nbody_send_motion(&run->system);
}

// The forces and the output at time 0.
static fw_status start(struct nbody_run *run) {
  struct nbody_system *system = &run->system;
  FW_TRY(center_frame(run));
  if (system->is_working)
    FW_TRY(run->method->evaluate(run->integrator));
  if (system->is_working && run->method->start)
    FW_TRY(run->method->start(run->integrator));
  FW_TRY(nbody_put_out(run));
  const struct nbody_diagnostics first = nbody_series_row(run->series, 0);
  fw_say("M = %.9g, E = %.9g, Q = T/|W| = %.4g, which is 0.5 in equilibrium", first.mass,
         first.centered.kinetic + first.potential, first.centered.virial_ratio);
  const double G_mass = system->settings.units.G * first.mass,
               radius = G_mass * first.mass / fabs(2 * first.potential);
  // Rounding must not decide the longest step of a system whose dynamical time is 1.
  run->progress.dynamical_time = radius * sqrt(radius / G_mass) / system->frame.time * (1 + 1e-9);
  FW_TRY(center_frame(run)); // now that it knows the forces
  return fw_broadcast(&run->progress, sizeof run->progress);
}

static void note_stride(struct nbody_run *run, double seconds, int64_t steps) {
  run->step_seconds += seconds;
  if (steps == 0)
    return;
  // The warm-up counts only until there is something better.
  if (run->times.offered == 1 && run->strides == 1)
    run->times = (struct nbody_step_times){0};
  if (run->strides++ > 0 || run->times.offered == 0)
    nbody_note_step_time(&run->times, run->step_seconds / (double)steps);
  run->step_seconds = 0;
}

static fw_status take_stride(struct nbody_run *run, int64_t most_steps, struct fw_advance *done) {
  const int64_t steps_before = run->progress.steps;
  struct {
    struct nbody_progress progress;
    struct nbody_stride stride;
  } news = {0};
  double seconds = -fw_now();
  if (run->system.is_working)
    FW_TRY(run->method->advance(run->integrator, most_steps, &news.stride));
  seconds += fw_now();
  const enum fw_phase phase = fw_enter_phase(FW_EXCHANGE);
  news.progress = run->progress;
  FW_TRY(fw_broadcast(&news, sizeof news));
  FW_TRY(fw_max_over_ranks(&seconds, 1));
  fw_enter_phase(phase);
  run->progress = news.progress;
  done->steps = run->progress.steps - steps_before;

  note_stride(run, seconds, done->steps);
  if (news.stride.is_at_output && run->system.job->purpose == FW_RUN)
    FW_TRY(nbody_put_out(run));
  if (news.stride.stuck)
    return nbody_fail_stuck(run, news.stride.stuck - 1, done);
  if (news.stride.is_at_pause)
    FW_TRY(center_frame(run));
  return news.stride.is_at_output ? nbody_check_energy(run, done) : FW_OK;
}

static bool has_ended(const struct nbody_run *run) {
  return !run->progress.leg.pieces && nbody_has_ended(&run->timeline, run->progress.mark);
}

static fw_status go_on(struct nbody_run *run, int64_t most_steps, struct fw_advance *done) {
  if (nbody_outputs(run) == 0)
    return start(run);
  const double last_output = nbody_series_row(run->series, nbody_outputs(run) - 1).time;
  const bool is_at_output = !run->progress.leg.pieces && run->progress.mark.time == last_output;
  if (has_ended(run) && !is_at_output) // the end has been moved to where the run was stopped
    FW_TRY(nbody_put_out(run));
  if (has_ended(run) || is_at_output)
    FW_TRY(nbody_check_energy(run, done)); // a run that failed here goes on only under a larger limit
  return has_ended(run) ? FW_OK : take_stride(run, most_steps, done);
}

static fw_status advance(void *context, int64_t most_steps, struct fw_advance *done) {
  struct nbody_run *run = context;
  const int64_t targets_before = run->progress.targets;
  const fw_status status = go_on(run, most_steps, done);
  done->work = (double)(run->progress.targets - targets_before) * (double)run->system.count;
  done->finished = has_ended(run);
  done->fraction = done->finished ? 1 : nbody_now(run) / run->timeline.end;
  return status;
}

const struct fw_solver nbody_solver = {
    .name = "nbody",
    .summary = "star clusters and planetary systems, by direct summation",
    .work_unit = "interactions",
    .keys = nbody_keys,
    .can_extend = true,
    .plan = plan,
    .create = create,
    .describe_state = nbody_describe_state,
    .begin = begin,
    .advance = advance,
    .describe_results = nbody_describe_results,
};
