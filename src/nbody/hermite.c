// Fourth-order Hermite with block steps (Makino & Aarseth 1992).
//
// A rank predicts and corrects only its own block. At a block step the ranks gather the active bodies, each
// sums the pull of its block on all of them, starting with its own, and the sums go back to the owners. So
// the work is even, wherever the active bodies lie.
#include "nbody/exchange.h"
#include "nbody/integrator.h"
#include "nbody/sweeps.h"

#include <string.h>

enum { RECORDED_STEPS = 32, MOST_STEPS_A_STRIDE = 1024, MOST_STEPS_A_SWEEP = 4096 };

// What a rank would do next, if it had no others.
struct turn {
  int64_t tick;
  int32_t active, stuck;
};

struct hermite {
  struct nbody_system *system;
  struct nbody_progress *progress;
  const struct nbody_hermite_kernels *kernels;
  struct nbody_timeline timeline;
  int64_t steps_a_stride, ticks_a_replay;
  struct nbody_sweeper *sweeper;  // where it takes sweeps
  struct fw_recording *recording; // else where one rank has all bodies, too many for `run_steps`
  struct turn *turns;             // of each owner
  struct fw_slab *slots;          // of its active bodies
};

static fw_status plan(struct nbody_system *system, struct nbody_progress *progress, void **context) {
  struct fw_job *job = system->job;
  struct hermite *self = *context = FW_NEW(job->arena, struct hermite, 1);
  *self = (struct hermite){
      system, progress,
      FW_PICK_KERNELS(nbody_hermite_kernels, job->device.instructions, system->settings.precision),
      nbody_timeline_for(system)};
  // About N^(2/3) bodies are active.
  const double steps = ceil(8 * nbody_pairs_a_stride(system) / pow((double)system->count, 2.0 / 3) /
                            (double)nbody_cost_of_target(system));
  self->steps_a_stride =
      nbody_takes_sweeps(system) ? MOST_STEPS_A_SWEEP : (int64_t)fmin(steps, MOST_STEPS_A_STRIDE);
  if (self->steps_a_stride > RECORDED_STEPS)
    self->steps_a_stride -= self->steps_a_stride % RECORDED_STEPS;
  job->plan.bench_steps = 1024;
  self->turns = FW_NEW(job->arena, struct turn, system->owners);
  self->slots = FW_NEW(job->arena, struct fw_slab, system->owners);
  return nbody_takes_sweeps(system) ? nbody_plan_sweeps(system, &self->sweeper) : FW_OK;
}

static fw_status take_recorded_steps(void *context) {
  const struct hermite *self = context;
  const struct nbody_system *system = self->system;
  for (int step = 0; step < RECORDED_STEPS; step++)
    FW_TRY(nbody_take_block_step(self->kernels, system->stream, &system->device));
  return FW_OK;
}

static size_t row_bytes(const struct nbody_system *system) {
  return (size_t)system->padded * sizeof(double);
}

static fw_status create(void *context) {
  struct hermite *self = context;
  const struct nbody_system *system = self->system;
  *system->host.clock = (struct nbody_clock){0};
  FW_TRY(nbody_send_steps(system));
  if (self->sweeper)
    return nbody_create_sweeps(self->sweeper);
  if (system->owners > 1 || self->kernels->runs_steps(&system->device))
    return FW_OK;
  return fw_stream_record(&system->job->device, system->stream, take_recorded_steps, self, &self->recording);
}

static fw_status send_clock(const struct nbody_system *system) {
  return nbody_send(system, system->device.clock, system->host.clock, sizeof(struct nbody_clock));
}

static fw_status fetch_clock(const struct nbody_system *system) {
  return nbody_fetch(system, system->host.clock, system->device.clock, sizeof(struct nbody_clock));
}

// Sets the host's clock to the earliest of all ranks' next ticks, and deals out the slots.
static fw_status agree_on_turn(const struct hermite *self) {
  const struct nbody_system *system = self->system;
  struct nbody_clock *clock = system->host.clock;
  self->turns[system->job->rank] = (struct turn){clock->next_tick, clock->active, clock->stuck};
  FW_TRY(nbody_gather_notes(self->turns, sizeof *self->turns));
  for (int rank = 0; rank < system->owners; rank++) {
    clock->next_tick = fw_min(clock->next_tick, self->turns[rank].tick);
    clock->stuck = (int32_t)fw_max(clock->stuck, self->turns[rank].stuck);
  }
  for (int64_t rank = 0, first = 0; rank < system->owners; first += self->slots[rank++].count) {
    const struct turn turn = self->turns[rank];
    self->slots[rank] = (struct fw_slab){first, turn.tick == clock->next_tick ? turn.active : 0};
  }
  clock->active = (int32_t)self->slots[system->job->rank].count;
  return FW_OK;
}

static fw_status sum_own_active(void *context) {
  const struct hermite *self = context;
  const struct nbody_system *system = self->system;
  return self->kernels->sum_active(system->stream, &system->device, self->slots[system->job->rank].first);
}

static fw_status take_shared_step(struct hermite *self) {
  const struct nbody_system *system = self->system;
  const struct nbody_arrays *device = &system->device;
  const struct fw_slab own = self->slots[system->job->rank], last = self->slots[system->owners - 1];
  const int64_t own_end = own.first + own.count, all = last.first + last.count;
  system->host.clock->body_steps += all - own.count;
  FW_TRY(send_clock(system));
  FW_TRY(self->kernels->predict(system->stream, device, own));
  FW_TRY(nbody_gather_during(system, self->slots, device->targets, system->host.targets,
                             NBODY_MOTION * nbody_real_bytes(system), sum_own_active, self));
  FW_TRY(self->kernels->sum_guests(system->stream, device, (struct fw_slab){0, own.first}));
  FW_TRY(self->kernels->sum_guests(system->stream, device, (struct fw_slab){own_end, all - own_end}));
  FW_TRY(nbody_collect_sums(system, self->slots, NBODY_MOTION, 0));
  FW_TRY(self->kernels->correct(system->stream, device));
  return fetch_clock(system);
}

static fw_status run_together(struct hermite *self) {
  FW_TRY(agree_on_turn(self));
  while (nbody_is_running(self->system->host.clock)) {
    FW_TRY(take_shared_step(self));
    FW_TRY(agree_on_turn(self));
  }
  return FW_OK;
}

// Enough recorded steps for about half of what is left at the latest pace, since the device idles whenever
// the host looks, and steps past the end are not free either.
static int64_t count_replays(const struct nbody_clock *clock, int64_t ticks_a_replay) {
  const int64_t to_end = ticks_a_replay ? (clock->pause - clock->tick) / ticks_a_replay / 2 : 1;
  return fw_max(fw_min(to_end, clock->steps_left / RECORDED_STEPS), 1);
}

static fw_status run_alone(struct hermite *self) {
  const struct nbody_clock *clock = self->system->host.clock;
  FW_TRY(send_clock(self->system));
  do {
    const int64_t before = clock->tick, replays = count_replays(clock, self->ticks_a_replay);
    for (int64_t i = 0; i < replays; i++)
      FW_TRY(fw_replay(self->recording));
    FW_TRY(fetch_clock(self->system));
    self->ticks_a_replay = clock->tick < clock->pause ? (clock->tick - before) / replays : 0;
  } while (nbody_is_running(clock));
  return FW_OK;
}

static fw_status run_replicas(const struct hermite *self) {
  const struct nbody_system *system = self->system;
  FW_TRY(send_clock(system));
  FW_TRY(self->kernels->run_steps(system->stream, &system->device));
  return fetch_clock(system);
}

static fw_status take_steps(struct hermite *self) {
  if (self->sweeper)
    return nbody_sweep(self->sweeper);
  if (self->system->owners > 1)
    return run_together(self);
  return self->recording ? run_alone(self) : run_replicas(self);
}

// Steps from `setting`, with the queue as it is, until the host's clock stops or sooner.
static fw_status run_clock(struct hermite *self, struct nbody_clock setting) {
  struct nbody_clock *clock = self->system->host.clock;
  memcpy(setting.ends, clock->ends, sizeof setting.ends);
  *clock = setting;
  nbody_aim_clock(clock);
  FW_TRY(take_steps(self));
  self->progress->targets += clock->body_steps;
  return FW_OK;
}

// The corrector leaves the acceleration at the predicted position, which is what the next step needs.
static fw_status evaluate(void *context) {
  return run_clock(context,
                   (struct nbody_clock){.pause = NBODY_TICKS, .steps_left = 1, .only_evaluates = true});
}

// The longest step, in ticks of this length, that takes no more than `time`.
static double fit_step(double time, double tick_length) {
  return (double)(INT64_C(1) << nbody_rung_within(time / tick_length));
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
  return nbody_send_steps(system);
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
  return nbody_send_steps(system);
}

static fw_status advance(void *context, int64_t most_steps, struct nbody_stride *stride) {
  struct hermite *self = context;
  struct nbody_progress *progress = self->progress;
  if (progress->leg.pieces == 0)
    FW_TRY(start_leg(self));
  const double rounding = self->system->settings.precision == FW_SINGLE ? 0x1p-23 : 0x1p-52;
  const double pause = fmax(ceil((progress->pause - progress->mark.time) / progress->leg.span * NBODY_TICKS),
                            (double)progress->tick + 1);
  const int64_t steps = fw_min(most_steps, self->steps_a_stride);
  FW_TRY(run_clock(self, (struct nbody_clock){.tick = progress->tick,
                                              .pause = (int64_t)fmin(pause, NBODY_TICKS),
                                              .longest = (int64_t)longest_step(self),
                                              .steps_left = steps,
                                              .tick_length = progress->tick_length,
                                              .eta = self->system->settings.eta,
                                              .mass = self->system->total_mass,
                                              .pull_share = self->system->frame.pull_share,
                                              .rounding = rounding}));
  const struct nbody_clock *clock = self->system->host.clock;
  progress->tick = clock->tick;
  progress->steps += steps - clock->steps_left;
  progress->body_steps += clock->body_steps;
  *stride = (struct nbody_stride){clock->tick == NBODY_TICKS, (double)clock->tick >= pause, clock->stuck};
  if (stride->is_at_output) {
    progress->mark = progress->leg.end;
    progress->leg = (struct nbody_leg){0};
  }
  return FW_OK;
}

static fw_status fetch_state(void *context) {
  const struct nbody_system *system = ((const struct hermite *)context)->system;
  FW_TRY(nbody_share(system, system->device.jerk, system->host.jerk, 3 * sizeof(double)));
  FW_TRY(nbody_share(system, system->device.leftover, system->host.leftover, 3 * sizeof(double)));
  FW_TRY(nbody_share(system, system->device.last_tick, system->host.last_tick, sizeof(double)));
  return nbody_share(system, system->device.step, system->host.step, sizeof(double));
}

static fw_status send_state(void *context) {
  const struct nbody_system *system = ((const struct hermite *)context)->system;
  FW_TRY(nbody_send(system, system->device.jerk, system->host.jerk, 3 * row_bytes(system)));
  FW_TRY(nbody_send(system, system->device.leftover, system->host.leftover, 3 * row_bytes(system)));
  FW_TRY(nbody_send(system, system->device.last_tick, system->host.last_tick, row_bytes(system)));
  return nbody_send_steps(system);
}

const struct nbody_method nbody_hermite = {plan, create, evaluate, advance, start, fetch_state, send_state};
