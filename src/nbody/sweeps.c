#include "nbody/sweeps.h"

#include "nbody/integrator.h"
#include "nbody/sweep_kernels.h"

// Each sweep looks at all particles, so the trail must be long even where the masses are many.
enum { TRAIL_MASSES = 16384, FEWEST_ENTRIES = 1024 };
#define NEVER nbody_earliness(0)

struct nbody_sweeper {
  struct nbody_system *system;
  const struct nbody_sweep_kernels *kernels;

  // A copy of the masses, as a system of its own on the host.
  struct fw_job host_job;
  struct nbody_system masses;
  const struct nbody_hermite_kernels *mass_kernels;

  int64_t entries, most_entries;
  int64_t *ticks, *device_ticks;
  struct nbody_source *trail, *device_trail;
  unsigned long long *seen;
  struct nbody_sweep_tally *tally;

  // No sweep passes these. Particles may be waiting up to the first, and the clock's rungs leave them out.
  int64_t horizon, stuck_tick;
};

fw_status nbody_plan_sweeps(struct nbody_system *system, struct nbody_sweeper **sweeper) {
  struct fw_job *job = system->job;
  const int64_t massive = system->order.massive;
  struct nbody_sweeper *self = *sweeper = FW_NEW(job->arena, struct nbody_sweeper, 1);
  *self = (struct nbody_sweeper){
      system,
      FW_PICK_KERNELS(nbody_sweep_kernels, job->device.instructions, system->settings.precision),
      .host_job = {.arena = job->arena, .ranks = 1},
      .masses = {&self->host_job, system->settings, system->frame, massive, .order = {massive}},
      .most_entries = fw_max(TRAIL_MASSES / massive, FEWEST_ENTRIES),
      .horizon = NEVER,
      .stuck_tick = NEVER};
  FW_TRY(fw_device_open(&self->host_job.device, job->arena, FW_CPU_DEVICE));
  self->mass_kernels =
      FW_PICK_KERNELS(nbody_hermite_kernels, self->host_job.device.instructions, system->settings.precision);
  nbody_plan_system(&self->masses);
  const double trail_bytes =
      (double)(self->most_entries * massive) * (sizeof *self->trail + sizeof *self->ticks) +
      NBODY_SEEN_TICKS * sizeof *self->seen;
  job->plan.host_bytes += trail_bytes + self->host_job.plan.device_bytes;
  job->plan.device_bytes += trail_bytes;
  return FW_OK;
}

fw_status nbody_create_sweeps(struct nbody_sweeper *self) {
  const struct nbody_system *system = self->system;
  FW_TRY(nbody_create_system(&self->masses));
  FW_TRY(nbody_allocate_twins(system, &self->device_ticks, &self->ticks,
                              (size_t)self->most_entries * sizeof *self->ticks));
  FW_TRY(nbody_allocate_twins(system, &self->device_trail, &self->trail,
                              (size_t)(self->most_entries * self->masses.count) * sizeof *self->trail));
  FW_TRY(fw_device_allocate(&system->job->device, &self->seen, NBODY_SEEN_TICKS * sizeof *self->seen));
  return fw_device_allocate(&system->job->device, &self->tally, sizeof *self->tally);
}

// Leaves alone the particles that share the masses' last group.
static fw_status copy_masses(struct fw_stream *stream, const struct nbody_arrays *to,
                             const struct nbody_arrays *from) {
  const size_t stride = NBODY_GROUP * sizeof(double);
  const struct nbody_hermite_state targets = nbody_hermite_state_of(to),
                                   origins = nbody_hermite_state_of(from);
  for (int64_t first = 0; first < from->massive; first += NBODY_GROUP) {
    const size_t bytes = (size_t)fw_min(NBODY_GROUP, from->massive - first) * sizeof(double);
    for (int i = 0; i < NBODY_HERMITE_ARRAYS; i++) {
      const int rows = nbody_rows_in_state(i);
      FW_TRY(fw_stream_copy_rows(stream, targets.arrays[i] + first * rows, stride,
                                 origins.arrays[i] + first * rows, stride, bytes, (size_t)rows));
    }
  }
  return fw_stream_wait(stream);
}

static void extend_trail(struct nbody_sweeper *self) {
  const struct nbody_arrays *masses = &self->masses.host;
  struct nbody_source *entry = self->trail + self->entries * masses->count;
  for (int mass = 0; mass < masses->count; mass++)
    entry[mass] = nbody_load_source(masses, mass / NBODY_GROUP * NBODY_GROUP, mass % NBODY_GROUP);
  self->ticks[self->entries++] = masses->clock->next_tick;
}

// Steps the copy of the masses from the system's state, and lowers `until` where their clock stops sooner.
static fw_status lay_trail(struct nbody_sweeper *self, int64_t *until) {
  const struct nbody_system *masses = &self->masses;
  struct nbody_clock *clock = masses->host.clock;
  FW_TRY(copy_masses(self->system->stream, &masses->host, &self->system->device));
  *clock = *self->system->host.clock;
  FW_TRY(nbody_send_steps(masses));
  nbody_aim_clock(clock);
  self->entries = 0;
  extend_trail(self);
  while (nbody_is_running(clock) && clock->next_tick <= *until && self->entries < self->most_entries) {
    FW_TRY(nbody_take_block_step(self->mass_kernels, masses->stream, &masses->host));
    extend_trail(self);
  }
  if (!clock->only_evaluates && (!nbody_is_running(clock) || clock->next_tick <= *until))
    *until = clock->tick;
  return FW_OK;
}

static fw_status follow_trail(const struct nbody_sweeper *self, int64_t until,
                              struct nbody_sweep_tally *tally) {
  const struct nbody_system *system = self->system;
  FW_TRY(nbody_send(system, self->device_ticks, self->ticks, (size_t)self->entries * sizeof *self->ticks));
  FW_TRY(nbody_send(system, self->device_trail, self->trail,
                    (size_t)(self->entries * self->masses.count) * sizeof *self->trail));
  FW_TRY(fw_stream_clear(system->stream, self->tally, sizeof *tally));
  FW_TRY(fw_stream_clear(system->stream, self->seen, NBODY_SEEN_TICKS * sizeof *self->seen));
  FW_TRY(self->kernels->follow_trail(
      system->stream, &system->device, system->host.clock,
      &(struct nbody_trail){self->device_ticks, self->device_trail, self->seen, until}, self->tally));
  return nbody_fetch(system, tally, self->tally, sizeof *tally);
}

// By the present steps: enough of them to pay for loading the particles, and no more than the clock has left.
static int64_t choose_end(const struct nbody_system *system) {
  const struct nbody_clock *clock = system->host.clock;
  if (clock->only_evaluates)
    return NBODY_TICKS;
  const double steps_each = 1024 / (16 + (double)system->order.massive);
  const double body_steps = fmax(8 * nbody_pairs_a_stride(system) / (double)nbody_cost_of_target(system),
                                 steps_each * (double)system->count);
  double steps_a_tick = 0, span = NBODY_TICKS;
  for (int rung = NBODY_RUNGS - 1; rung >= 0 && clock->ends[rung] > 0; rung--) {
    steps_a_tick += ldexp(clock->ends[rung] - (rung ? clock->ends[rung - 1] : 0), -rung);
    span = ldexp((double)clock->steps_left, rung);
  }
  return fw_min(clock->tick + (int64_t)fmin(fmin(span, ceil(body_steps / steps_a_tick)), NBODY_TICKS),
                clock->pause);
}

// A stuck particle has kept the tick and the shortest step.
static fw_status find_stuck(const struct nbody_system *system, int64_t tick, int32_t *stuck) {
  const struct nbody_arrays *host = &system->host;
  const size_t bytes = (size_t)system->count * sizeof(double);
  FW_TRY(nbody_fetch(system, host->last_tick, system->device.last_tick, bytes));
  FW_TRY(nbody_fetch(system, host->step, system->device.step, bytes));
  for (int32_t body = (int32_t)host->massive; body < host->count; body++)
    if (host->last_tick[body] == (double)tick && host->step[body] == 1)
      *stuck = body + 1;
  return FW_OK;
}

fw_status nbody_sweep(struct nbody_sweeper *self) {
  const struct nbody_system *system = self->system;
  struct nbody_clock *clock = system->host.clock, *mass_clock = self->masses.host.clock;
  struct nbody_sweep_tally tally;
  int64_t until = fw_min(choose_end(system), fw_min(self->horizon, self->stuck_tick));
  FW_TRY(lay_trail(self, &until));
  FW_TRY(follow_trail(self, until, &tally));
  self->stuck_tick = fw_min(self->stuck_tick, nbody_earliness((int64_t)tally.stuck));
  const int64_t reached = fw_min(self->stuck_tick, nbody_earliness((int64_t)tally.halted));
  if (reached < until) {
    // The masses go only as far as that. Particles that are past it will wait for them.
    self->horizon = self->horizon == NEVER ? until : self->horizon;
    until = reached;
    FW_TRY(lay_trail(self, &until));
  }
  if (until == self->horizon)
    self->horizon = NEVER;
  if (until == self->stuck_tick)
    FW_TRY(find_stuck(system, until, &mass_clock->stuck));
  clock->steps_left = mass_clock->steps_left - (int64_t)tally.steps;
  clock->body_steps = mass_clock->body_steps + (int64_t)tally.body_steps;
  clock->stuck = mass_clock->stuck;
  if (!clock->only_evaluates) {
    clock->tick = until;
    for (int32_t rung = 0, end = 0; rung < NBODY_RUNGS; rung++)
      clock->ends[rung] = end += tally.on_rung[rung];
  }
  return copy_masses(system->stream, &system->device, &self->masses.host);
}
