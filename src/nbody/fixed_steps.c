// The five schemes that give all bodies the same step. Every stage moves every body.
#include "nbody/exchange.h"
#include "nbody/integrator.h"

enum { MOST_STEPS_A_STRIDE = 4096, RECORDED_STEPS = 8 };
enum { FEWEST_PARTICLE_STEPS = 32, FEWEST_PARTICLE_PAIRS = 1024 }; // for each, to pay for loading it

// For a step of 1. Weights are of the velocity, the latest acceleration and the kept value.
static const struct nbody_scheme unit_schemes[] = {
    [NBODY_EULER] = {1, {{.trial = {1}, .drift = {1}, .kick = {0, 1}}}},
    [NBODY_SYMPLECTIC_EULER] = {1, {{.trial = {1, 1}, .drift = {1, 1}, .kick = {0, 1}}}},
    [NBODY_LEAPFROG] = {1, {{.closing_kick = 0.5, .trial = {1, 0.5}, .drift = {1, 0.5}, .kick = {0, 0.5}}}},
    [NBODY_HEUN] = {2, {{.trial = {1}, .drift = {1, 0.5}, .kick = {0, 0.5}}, {.kick = {0, 0.5}}}},
    // It keeps the first acceleration, and then the way from the position to the fourth trial.
    [NBODY_RK4] = {4,
                   {{.trial = {0.5}, .keep = {0, 1}},
                    {.trial = {0.5, 0, 0.25},
                     .drift = {1, 1.0 / 6, 1.0 / 6},
                     .kick = {0, 1.0 / 3, 1.0 / 6},
                     .keep = {0, 1.0 / 3, -1.0 / 6}},
                    {.trial = {0, 0, 1}, .drift = {0, 1.0 / 6}, .kick = {0, 1.0 / 3}},
                    {.kick = {0, 1.0 / 6}}}},
};

static struct nbody_scheme scale_scheme(struct nbody_scheme scheme, double h) {
  for (struct nbody_stage *stage = scheme.stages; stage < scheme.stages + scheme.stage_count; stage++) {
    stage->closing_kick *= h;
    for (int i = 0; i < 3; i++) {
      stage->trial[i] *= i ? h * h : h;
      stage->drift[i] *= i ? h * h : h;
      stage->kick[i] *= h;
    }
  }
  return scheme;
}

struct stepper {
  struct nbody_system *system;
  struct nbody_progress *progress;
  const struct nbody_step_kernels *kernels;
  struct nbody_timeline timeline;
  int64_t steps_a_stride, steps_an_output;
  struct nbody_scheme scheme;     // of a whole step
  struct fw_recording *recording; // RECORDED_STEPS of them, where one rank has all bodies
};

static struct nbody_scheme scheme_for(const struct nbody_system *system, double step) {
  return scale_scheme(unit_schemes[system->settings.integrator], step / system->frame.time);
}

// On a CPU, a few bodies are one batch already.
static bool runs_particles(const struct nbody_system *system) {
  return nbody_has_few_masses(&system->device) && (system->job->device.is_gpu || !nbody_is_few(system));
}

static fw_status plan(struct nbody_system *system, struct nbody_progress *progress, void **context) {
  struct fw_job *job = system->job;
  const struct nbody_settings *settings = &system->settings;
  struct stepper *self = *context = FW_NEW(job->arena, struct stepper, 1);
  *self = (struct stepper){system, progress,
                           FW_PICK_KERNELS(nbody_step_kernels, job->device.instructions, settings->precision),
                           nbody_timeline_for(system), .scheme = scheme_for(system, settings->step)};
  const double pairs =
      (double)system->count * (double)nbody_cost_of_target(system) * self->scheme.stage_count;
  self->steps_a_stride = (int64_t)fmin(ceil(nbody_pairs_a_stride(system) / pairs), MOST_STEPS_A_STRIDE);
  if (runs_particles(system))
    self->steps_a_stride =
        fw_max(self->steps_a_stride,
               fw_max(FEWEST_PARTICLE_STEPS, FEWEST_PARTICLE_PAIRS / (system->order.massive + 4)));
  self->steps_an_output =
      job->purpose == FW_BENCH ? INT64_MAX : (int64_t)round(settings->output_every / settings->step);
  job->plan.steps = self->timeline.whole + self->timeline.has_rest;
  job->plan.bench_steps = 2 * self->steps_a_stride;
  return FW_OK;
}

static fw_status sum_inner_pairs(void *context) {
  const struct stepper *self = context;
  if (nbody_is_mostly_massless(&self->system->device))
    return FW_OK;
  return self->kernels->sum_pairs(self->system->stream, &self->system->device, NBODY_INNER_PAIRS);
}

static fw_status take_stage(struct stepper *self, const struct nbody_stage *stage, bool takes_sums) {
  const struct nbody_system *system = self->system;
  FW_TRY(self->kernels->move(system->stream, &system->device, stage, takes_sums));
  if (system->owners > 1)
    FW_TRY(nbody_gather_during(system, system->source_blocks, system->device.sources, system->host.sources,
                               NBODY_STEP_ROWS * nbody_real_bytes(system), sum_inner_pairs, self));
  if (nbody_is_mostly_massless(&system->device))
    return self->kernels->sum_pulls(system->stream, &system->device);
  if (system->owners == 1)
    return self->kernels->sum_pairs(system->stream, &system->device, NBODY_ALL_PAIRS);
  FW_TRY(self->kernels->sum_pairs(system->stream, &system->device, NBODY_OUTER_PAIRS));
  return nbody_collect_sums(system, system->blocks, 3, system->blocks[system->job->rank].first);
}

static fw_status take_step(struct stepper *self, const struct nbody_scheme *scheme, bool is_first) {
  for (int i = 0; i < scheme->stage_count; i++)
    FW_TRY(take_stage(self, &scheme->stages[i], !is_first || i > 0));
  return FW_OK;
}

static fw_status take_recorded_steps(void *context) {
  struct stepper *self = context;
  for (int step = 0; step < RECORDED_STEPS; step++)
    FW_TRY(take_step(self, &self->scheme, false));
  return FW_OK;
}

static fw_status create(void *context) {
  struct stepper *self = context;
  const struct nbody_system *system = self->system;
  if (system->owners > 1 || nbody_is_few(system) || runs_particles(system))
    return FW_OK;
  return fw_stream_record(&system->job->device, system->stream, take_recorded_steps, self, &self->recording);
}

// Several steps are whole ones.
static fw_status take_steps(struct stepper *self, const struct nbody_scheme *scheme, int64_t steps) {
  const struct nbody_system *system = self->system;
  FW_TRY(take_step(self, scheme, true));
  for (steps--; self->recording && steps >= RECORDED_STEPS; steps -= RECORDED_STEPS)
    FW_TRY(fw_replay(self->recording));
  for (; steps > 0; steps--)
    FW_TRY(take_step(self, scheme, false));
  const struct nbody_stage closing = nbody_closing_stage(scheme);
  return self->kernels->move(system->stream, &system->device, &closing, true);
}

static fw_status evaluate(void *context) {
  struct stepper *self = context;
  if (self->progress->steps > 0)
    return FW_OK; // every step ends with them
  self->progress->targets += self->system->count;
  FW_TRY(take_steps(self, &(struct nbody_scheme){.stage_count = 1}, 1));
  return fw_stream_wait(self->system->stream);
}

static fw_status advance(void *context, int64_t most_steps, struct nbody_stride *stride) {
  struct stepper *self = context;
  const struct nbody_system *system = self->system;
  struct nbody_progress *progress = self->progress;
  const int64_t to_output = self->steps_an_output - progress->mark.passed % self->steps_an_output;
  const double to_pause =
      fmax(ceil(progress->pause / self->timeline.period) - (double)progress->mark.passed, 1);
  const int64_t steps = fw_min(most_steps, (int64_t)fmin((double)self->steps_a_stride, to_pause));
  const struct nbody_leg leg = nbody_next_leg(&self->timeline, progress->mark, fw_min(steps, to_output));
  const struct nbody_scheme scheme = scheme_for(system, leg.span);
  if (runs_particles(system))
    FW_TRY(self->kernels->run_particles(system->stream, &system->device, &scheme, (int)leg.pieces));
  else if (nbody_is_few(system))
    FW_TRY(self->kernels->run_steps(system->stream, &system->device, &scheme, (int)leg.pieces));
  else
    FW_TRY(take_steps(self, &scheme, leg.pieces));
  progress->mark = leg.end;
  progress->steps += leg.pieces;
  progress->body_steps += leg.pieces * system->count;
  progress->targets += leg.pieces * system->count * scheme.stage_count;
  stride->is_at_output = leg.pieces == to_output || nbody_has_ended(&self->timeline, leg.end);
  stride->is_at_pause = (double)leg.pieces == to_pause;
  return fw_stream_wait(system->stream);
}

const struct nbody_method nbody_fixed_steps = {plan, create, evaluate, advance};
