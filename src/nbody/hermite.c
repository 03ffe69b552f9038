// Fourth-order Hermite with block steps (Makino & Aarseth 1992).
//
// Every rank keeps the whole state. At a block step it sums the forces on the active bodies of its own block,
// the ranks gather these sums, and each corrects all the active bodies: only they are ever sent.
#include "nbody/exchange.h"
#include "nbody/integrator.h"

enum { RECORDED_STEPS = 32, MOST_STEPS_A_STRIDE = 1024 };

struct hermite {
  struct nbody_system *system;
  struct nbody_progress *progress;
  const struct nbody_hermite_kernels *kernels;
  struct nbody_timeline timeline;
  int64_t steps_a_stride, ticks_a_replay;
  struct fw_recording *recording; // where one rank has all bodies
  struct {
    struct nbody_report *device, *host;
  } own_reports, all_reports;
};

static void *plan(struct nbody_system *system, struct nbody_progress *progress) {
  struct fw_job *job = system->job;
  struct hermite *self = FW_NEW(job->arena, struct hermite, 1);
  *self = (struct hermite){
      system, progress,
      FW_PICK_KERNELS(nbody_hermite_kernels, job->device.instructions, system->settings.precision),
      nbody_timeline_for(system)};
  // About N^(2/3) bodies are active.
  const double steps = ceil(8 * nbody_pairs_a_stride(system) / pow((double)system->count, 5.0 / 3));
  self->steps_a_stride = (int64_t)fmin(steps, MOST_STEPS_A_STRIDE);
  if (self->steps_a_stride > RECORDED_STEPS)
    self->steps_a_stride -= self->steps_a_stride % RECORDED_STEPS;
  job->plan.bench_steps = 1024;
  if (system->owners > 1) {
    const double bytes = (double)(system->count + system->device.own.count) * sizeof(struct nbody_report);
    job->plan.device_bytes += bytes;
    job->plan.host_bytes += job->device.is_gpu ? bytes : 0;
  }
  return self;
}

static fw_status sum_forces(const struct hermite *self) {
  FW_TRY(self->kernels->predict(self->system->stream, &self->system->device));
  return self->kernels->sum_active(self->system->stream, &self->system->device);
}

static fw_status take_recorded_steps(void *context) {
  const struct hermite *self = context;
  for (int step = 0; step < RECORDED_STEPS; step++) {
    FW_TRY(sum_forces(self));
    FW_TRY(self->kernels->correct(self->system->stream, &self->system->device, NULL, 0));
  }
  return FW_OK;
}

static fw_status create(void *context) {
  struct hermite *self = context;
  const struct nbody_system *system = self->system;
  if (system->owners == 1)
    return fw_stream_record(&system->job->device, system->stream, take_recorded_steps, self,
                            &self->recording);
  FW_TRY(nbody_allocate_twins(system, &self->own_reports.device, &self->own_reports.host,
                              (size_t)system->device.own.count * sizeof(struct nbody_report)));
  return nbody_allocate_twins(system, &self->all_reports.device, &self->all_reports.host,
                              (size_t)system->count * sizeof(struct nbody_report));
}

static fw_status fetch_clock(const struct nbody_system *system) {
  return nbody_fetch(system, system->host.clock, system->device.clock, sizeof(struct nbody_clock));
}

static fw_status take_shared_step(const struct hermite *self) {
  const struct nbody_system *system = self->system;
  const size_t each = sizeof(struct nbody_report);
  FW_TRY(sum_forces(self));
  FW_TRY(self->kernels->report(system->stream, &system->device, self->own_reports.device));
  FW_TRY(fetch_clock(system));
  const int32_t own = system->host.clock->summed;
  int32_t all = 0;
  FW_TRY(nbody_fetch(system, self->own_reports.host, self->own_reports.device, (size_t)own * each));
  FW_TRY(nbody_gather_reports(self->own_reports.host, own, self->all_reports.host, &all));
  FW_TRY(nbody_send(system, self->all_reports.device, self->all_reports.host, (size_t)all * each));
  return self->kernels->correct(system->stream, &system->device, self->all_reports.device, all);
}

// Enough recorded steps for about half of what is left at the latest pace, since the device idles whenever
// the host looks, and steps past the end are not free either.
static int64_t count_replays(const struct nbody_clock *clock, int64_t ticks_a_replay) {
  const int64_t to_end = ticks_a_replay ? (NBODY_TICKS - clock->tick) / ticks_a_replay / 2 : 1;
  return fw_max(fw_min(to_end, clock->steps_left / RECORDED_STEPS), 1);
}

// Steps until the host's clock stops.
static fw_status run_clock(struct hermite *self, int64_t steps) {
  const struct nbody_system *system = self->system;
  struct nbody_clock *clock = system->host.clock;
  clock->steps_left = steps;
  clock->body_steps = 0;
  FW_TRY(nbody_send(system, system->device.clock, clock, sizeof *clock));
  do {
    const int64_t before = clock->tick,
                  replays = self->recording ? count_replays(clock, self->ticks_a_replay) : 1;
    for (int64_t i = 0; i < replays; i++)
      FW_TRY(self->recording ? fw_replay(self->recording) : take_shared_step(self));
    FW_TRY(fetch_clock(system));
    self->ticks_a_replay = clock->tick < NBODY_TICKS ? (clock->tick - before) / replays : 0;
  } while (nbody_is_running(clock));
  self->progress->targets += clock->body_steps;
  return FW_OK;
}

// The corrector leaves the acceleration at the predicted position, which is what the next step needs.
static fw_status evaluate(void *context) {
  struct hermite *self = context;
  struct nbody_clock *clock = self->system->host.clock;
  *clock = (struct nbody_clock){.only_evaluates = true};
  return run_clock(self, 1);
}

static size_t row_bytes(const struct nbody_system *system) {
  return (size_t)system->padded * sizeof(double);
}

// Sends the host's steps, and sets the clock by them.
static fw_status send_steps(const struct hermite *self) {
  const struct nbody_system *system = self->system;
  double shortest = NBODY_TICKS;
  for (int64_t i = 0; i < system->count; i++)
    shortest = fmin(shortest, system->host.step[i]);
  *system->host.clock = (struct nbody_clock){.shortest = (int64_t)shortest};
  return nbody_send(system, system->device.step, system->host.step, row_bytes(system));
}

// The longest step, in ticks of this length, that takes no more than `time`.
static double fit_step(double time, double tick_length) {
  return ldexp(1, ilogb(fmax(fmin(time / tick_length, NBODY_TICKS), 1)));
}

// A far mass that pulls hard but evenly lengthens the steps of Aarseth's criterion, so beside one they are
// also held to what it gives for the near bodies alone.
static double longest_step(const struct hermite *self) {
  const struct nbody_frame *frame = &self->system->frame;
  const double near_limit = frame->near_share < 0.125
                                ? sqrt(self->system->settings.eta) * frame->dynamical_time / frame->time
                                : HUGE_VAL;
  return fit_step(fmin(self->progress->dynamical_time / 8, near_limit), self->progress->tick_length);
}

static double tick_length_of(const struct nbody_system *system, double span) {
  return span / system->frame.time / NBODY_TICKS;
}

// Under negexp the force turns round where two bodies meet, so its jerk there is boundless and predicts
// nothing. That shows as a first step that would change the acceleration by more than all bodies can pull.
static fw_status drop_boundless_jerks(const struct nbody_system *system) {
  const double inverse_length = system->device.law.inverse_length;
  const double strongest = system->total_mass * inverse_length * inverse_length;
  FW_TRY(nbody_fetch(system, system->host.jerk, system->device.jerk, 3 * row_bytes(system)));
  for (int64_t i = 0; i < system->count; i++)
    for (int axis = 0; axis < 3; axis++)
      if (fabs(system->host.jerk[nbody_at(i, axis, 3)]) * system->host.step[i] > strongest)
        system->host.jerk[nbody_at(i, axis, 3)] = 0;
  return nbody_send(system, system->device.jerk, system->host.jerk, 3 * row_bytes(system));
}

// The usual first step, from |a| / |jerk|, fails for a body at rest or one that feels no force.
static fw_status start(void *context) {
  const struct hermite *self = context;
  struct nbody_system *system = self->system;
  struct nbody_law law = system->device.law;
  if (law.inverse_length > 0) // under which bodies may coincide
    law.softening_squared = 0x1p-20 / (law.inverse_length * law.inverse_length);
  FW_TRY(nbody_survey(system, NBODY_HASTE, law));
  // Until the first leg fits them to its own ticks, the steps are in ticks of length 1.
  self->progress->tick_length = 1;
  for (int64_t i = 0; i < system->count; i++)
    system->host.step[i] = fmin(system->settings.eta / 2 / sqrt(system->host.measure[i]), 0x1p900);
  if (law.inverse_length > 0)
    FW_TRY(drop_boundless_jerks(system));
  return send_steps(self);
}

static fw_status start_leg(const struct hermite *self) {
  const struct nbody_system *system = self->system;
  struct nbody_progress *progress = self->progress;
  const double old_length = progress->tick_length;
  progress->leg = nbody_next_leg(&self->timeline, progress->mark, 1);
  progress->tick = 0;
  progress->tick_length = tick_length_of(system, progress->leg.span);
  FW_TRY(fw_stream_clear(system->stream, system->device.last_tick, row_bytes(system)));
  if (progress->steps > 0 && progress->tick_length == old_length)
    return FW_OK;
  double *steps = system->host.step;
  FW_TRY(nbody_fetch(system, steps, system->device.step, row_bytes(system)));
  const double longest = longest_step(self);
  for (int64_t i = 0; i < system->count; i++)
    steps[i] = fmin(fit_step(steps[i] * old_length, progress->tick_length), longest);
  return send_steps(self);
}

static fw_status advance(void *context, int64_t most_steps, struct nbody_stride *stride) {
  struct hermite *self = context;
  struct nbody_progress *progress = self->progress;
  if (progress->leg.pieces == 0)
    FW_TRY(start_leg(self));
  struct nbody_clock *clock = self->system->host.clock;
  const double rounding = self->system->settings.precision == FW_SINGLE ? 0x1p-23 : 0x1p-52;
  *clock = (struct nbody_clock){.tick = progress->tick,
                                .shortest = clock->shortest,
                                .longest = (int64_t)longest_step(self),
                                .tick_length = progress->tick_length,
                                .eta = self->system->settings.eta,
                                .mass = self->system->total_mass,
                                .blur = 256 * rounding * self->system->frame.pull_share};
  const int64_t steps = fw_min(most_steps, self->steps_a_stride);
  FW_TRY(run_clock(self, steps));
  progress->tick = clock->tick;
  progress->steps += steps - clock->steps_left;
  progress->body_steps += clock->body_steps;
  *stride = (struct nbody_stride){clock->tick == NBODY_TICKS, clock->stuck};
  if (stride->is_at_output) {
    progress->mark = progress->leg.end;
    progress->leg = (struct nbody_leg){0};
  }
  return FW_OK;
}

static fw_status fetch_state(void *context) {
  const struct nbody_system *system = ((const struct hermite *)context)->system;
  FW_TRY(nbody_fetch(system, system->host.jerk, system->device.jerk, 3 * row_bytes(system)));
  FW_TRY(nbody_fetch(system, system->host.leftover, system->device.leftover, 3 * row_bytes(system)));
  FW_TRY(nbody_fetch(system, system->host.last_tick, system->device.last_tick, row_bytes(system)));
  return nbody_fetch(system, system->host.step, system->device.step, row_bytes(system));
}

static fw_status send_state(void *context) {
  const struct nbody_system *system = ((const struct hermite *)context)->system;
  FW_TRY(nbody_send(system, system->device.jerk, system->host.jerk, 3 * row_bytes(system)));
  FW_TRY(nbody_send(system, system->device.leftover, system->host.leftover, 3 * row_bytes(system)));
  FW_TRY(nbody_send(system, system->device.last_tick, system->host.last_tick, row_bytes(system)));
  return send_steps(context);
}

const struct nbody_method nbody_hermite = {plan, create, evaluate, advance, start, fetch_state, send_state};
