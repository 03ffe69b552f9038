#include "nbody/system.h"

#include "nbody/exact_sums.h"
#include "nbody/exchange.h"

#include <string.h>

static struct fw_slab block_of(const struct nbody_system *system, int rank) {
  if (rank >= system->owners)
    return (struct fw_slab){system->count, 0};
  return fw_slab_of(system->count, system->device.tile, rank, system->owners);
}

size_t nbody_real_bytes(const struct nbody_system *system) {
  return system->settings.precision == FW_SINGLE ? sizeof(float) : sizeof(double);
}

enum twin { NO_TWIN, PLAIN_TWIN, PINNED_TWIN };

struct need {
  size_t offset; // of its pointer in struct nbody_arrays
  size_t bytes;
  enum twin twin;
};

enum { MOST_NEEDS = 20 };

static int list_needs(const struct nbody_system *system, struct need needs[MOST_NEEDS]) {
  const bool is_hermite = system->settings.integrator == NBODY_HERMITE;
  const size_t all = (size_t)system->padded, row = all * sizeof(double),
               real_bytes = nbody_real_bytes(system);
  const size_t own = (size_t)fw_round_up(system->device.own.count, NBODY_GROUP);
  const enum twin exchanged = system->owners > 1 ? PINNED_TWIN : NO_TWIN;
  int count = 0;
#define NEED(member, ...) needs[count++] = (struct need){offsetof(struct nbody_arrays, member), __VA_ARGS__}
  NEED(mass, row, PLAIN_TWIN);
  NEED(measure, row, PLAIN_TWIN);
  NEED(position, 3 * row, PLAIN_TWIN);
  NEED(velocity, 3 * row, PLAIN_TWIN);
  NEED(acceleration, 3 * row, PLAIN_TWIN);
  NEED(sums, nbody_takes_sweeps(system) ? 0 : NBODY_LEVELS * (is_hermite ? NBODY_MOTION : 3) * row,
       exchanged);
  if (is_hermite) {
    const size_t sources = (size_t)fw_round_up(nbody_own_sources(&system->device).count, NBODY_GROUP);
    const bool has_board = system->job->device.is_gpu && system->count <= NBODY_MOST_IN_GPU_REPLICAS;
    NEED(sources, system->job->device.is_gpu ? 0 : sources * NBODY_HERMITE_ROWS * real_bytes);
    NEED(board, has_board ? NBODY_BOARD_SLOTS * NBODY_MOTION * sizeof(double) : 0);
    NEED(targets, system->owners > 1 ? all * NBODY_MOTION * real_bytes : 0, exchanged);
    NEED(jerk, 3 * row, PLAIN_TWIN);
    NEED(leftover, 3 * row, PLAIN_TWIN);
    NEED(last_tick, row, PLAIN_TWIN);
    NEED(step, row, PLAIN_TWIN);
    NEED(queue, own * sizeof(int32_t), PLAIN_TWIN);
    NEED(entries, own * sizeof(int32_t), PLAIN_TWIN);
    NEED(tally, sizeof(struct nbody_tally));
    NEED(clock, sizeof(struct nbody_clock), PINNED_TWIN);
  } else {
    NEED(sources, all * NBODY_STEP_ROWS * real_bytes, exchanged);
    NEED(kept, 3 * row);
    NEED(board, nbody_is_few(system) ? all * NBODY_BOARD_BYTES : 0);
  }
#undef NEED
  return count;
}

// Hermite's tiles fill a GPU's multiprocessors a whole number of times, as nearly as can be. Where that would
// make them short, several multiprocessors share each.
static int fit_tile(int64_t count, int multiprocessors) {
  enum { FEWEST_GROUPS = 4, MOST_GROUPS = NBODY_MOST_HERMITE_TILE / NBODY_GROUP };
  const int64_t groups = fw_divide_up(count, NBODY_GROUP);
  const int64_t places = fw_round_up(fw_divide_up(groups, MOST_GROUPS), multiprocessors);
  const int64_t sharers = fw_min(fw_divide_up(FEWEST_GROUPS * places, groups), places);
  return (int)fw_divide_up(groups, places / sharers) * NBODY_GROUP;
}

// It depends on the case and the device alone, since results depend on it.
static int choose_tile(const struct nbody_system *system) {
  const struct fw_device *device = &system->job->device;
  const bool is_hermite = system->settings.integrator == NBODY_HERMITE;
  if (device->is_gpu && is_hermite)
    return fit_tile(system->order.massive, device->multiprocessors);
  if (device->is_gpu || system->count >= 16384)
    return NBODY_MOST_TILE;
  return system->count >= 4096 || is_hermite ? NBODY_MOST_TILE / 2 : NBODY_MOST_TILE / 4;
}

static void list_blocks(struct nbody_system *system) {
  const int64_t sources = fw_round_up(
      nbody_is_mostly_massless(&system->device) ? system->order.massive : system->count, NBODY_GROUP);
  system->blocks = FW_NEW(system->job->arena, struct fw_slab, system->owners);
  system->source_blocks = FW_NEW(system->job->arena, struct fw_slab, system->owners);
  for (int rank = 0; rank < system->owners; rank++) {
    const struct fw_slab own = block_of(system, rank);
    const int64_t first = fw_round_up(own.first, NBODY_GROUP), count = fw_round_up(own.count, NBODY_GROUP);
    system->blocks[rank] = (struct fw_slab){first, count};
    system->source_blocks[rank] =
        (struct fw_slab){fw_min(first, sources), fw_min(first + count, sources) - fw_min(first, sources)};
  }
}

void nbody_plan_system(struct nbody_system *system) {
  struct fw_job *job = system->job;
  const struct nbody_law law = system->settings.law;
  const double length = system->frame.length;
  system->padded = fw_round_up(system->count, NBODY_MOST_TILE);
  system->device = (struct nbody_arrays){
      .count = system->count,
      .massive = system->order.massive,
      .tile = choose_tile(system),
      .multiprocessors = job->device.multiprocessors,
      .law = {law.softening_squared / length / length, law.inverse_length * length, law.difference / length,
              law.sinh_excess, law.cosh_excess},
  };
  const int64_t few = fw_max(system->device.tile, nbody_few(&job->device));
  // Hermite's ranks share out the sources.
  const bool is_hermite = system->settings.integrator == NBODY_HERMITE;
  system->owners = (is_hermite ? system->order.massive : system->count) <= few ? 1 : job->ranks;
  system->is_working = job->rank < system->owners;
  system->device.own = block_of(system, job->rank);
  system->host = system->device;
  list_blocks(system);

  job->plan.split = system->owners == 1
                        ? fw_format(job->arena, "all %ld bodies on one rank", system->count)
                        : fw_format(job->arena, "blocks of up to %ld bodies", block_of(system, 0).count);
  struct need needs[MOST_NEEDS];
  for (int i = list_needs(system, needs) - 1; i >= 0; i--) {
    job->plan.device_bytes += (double)needs[i].bytes;
    job->plan.host_bytes += job->device.is_gpu && needs[i].twin ? (double)needs[i].bytes : 0;
  }
  job->plan.host_bytes += (double)system->count * (sizeof(struct nbody_body) + sizeof *system->masses);
}

static fw_status allocate(const struct nbody_system *system, void *device_pointer, void *host_pointer,
                          size_t bytes, enum twin twin) {
  const struct fw_device *device = &system->job->device;
  FW_TRY(fw_device_allocate(device, device_pointer, bytes));
  if (!device->is_gpu)
    memcpy(host_pointer, device_pointer, sizeof(void *));
  else if (twin == PLAIN_TWIN)
    memcpy(host_pointer, &(void *){fw_allocate(device->arena, 1, bytes)}, sizeof(void *));
  else if (twin == PINNED_TWIN)
    return fw_staging_allocate(device, host_pointer, bytes);
  return FW_OK;
}

fw_status nbody_allocate_twins(const struct nbody_system *system, void *device_pointer, void *host_pointer,
                               size_t bytes) {
  return allocate(system, device_pointer, host_pointer, bytes, PLAIN_TWIN);
}

fw_status nbody_create_system(struct nbody_system *system) {
  struct need needs[MOST_NEEDS];
  for (int i = list_needs(system, needs) - 1; i >= 0; i--)
    FW_TRY(allocate(system, (char *)&system->device + needs[i].offset,
                    (char *)&system->host + needs[i].offset, needs[i].bytes, needs[i].twin));
  system->masses = FW_NEW(system->job->arena, double, system->count);
  return fw_stream_create(&system->job->device, &system->stream);
}

fw_status nbody_fetch(const struct nbody_system *system, void *host, const void *device, size_t bytes) {
  if (host != device)
    FW_TRY(fw_stream_copy(system->stream, host, device, bytes));
  return fw_stream_wait(system->stream);
}

fw_status nbody_send(const struct nbody_system *system, void *device, const void *host, size_t bytes) {
  return host == device ? FW_OK : fw_stream_copy(system->stream, device, host, bytes);
}

fw_status nbody_send_motion(const struct nbody_system *system) {
  const size_t bytes = 3 * (size_t)system->padded * sizeof(double);
  FW_TRY(nbody_send(system, system->device.position, system->host.position, bytes));
  FW_TRY(nbody_send(system, system->device.velocity, system->host.velocity, bytes));
  return fw_stream_wait(system->stream);
}

fw_status nbody_send_state(struct nbody_system *system) {
  const struct nbody_arrays *host = &system->host, *device = &system->device;
  const double length = system->frame.length, speed = length / system->frame.time;
  system->total_mass = 0;
  for (int64_t i = 0; i < system->count; i++) {
    host->mass[i] = system->settings.units.G * system->masses[i] / length / speed / speed;
    system->total_mass += host->mass[i];
  }
  const size_t row = (size_t)system->padded * sizeof(double);
  FW_TRY(nbody_send(system, device->mass, host->mass, row));
  FW_TRY(nbody_send(system, device->acceleration, host->acceleration, 3 * row));
  return nbody_send_motion(system);
}

fw_status nbody_send_steps(const struct nbody_system *system) {
  const struct nbody_arrays *host = &system->host;
  for (int64_t i = 0; i < host->own.count; i++) {
    const int64_t body = host->own.first + i;
    host->entries[i] = (int32_t)body * NBODY_RUNGS + nbody_rung_within(host->step[body]);
  }
  nbody_sort_queue(host->clock, NBODY_RUNGS - 1, host->entries, (int32_t)host->own.count, host->queue);
  FW_TRY(
      nbody_send(system, system->device.queue, host->queue, (size_t)host->own.count * sizeof *host->queue));
  return nbody_send(system, system->device.step, host->step, (size_t)system->padded * sizeof(double));
}

fw_status nbody_set_bodies(struct nbody_system *system, const struct nbody_body *bodies) {
  const struct nbody_frame *frame = &system->frame;
  const double speed = frame->length / frame->time;
  for (int64_t i = 0; i < system->count; i++) {
    const int64_t place = nbody_place_of(system->order, i);
    system->masses[place] = bodies[i].mass;
    for (int axis = 0; axis < 3; axis++) {
      const int64_t at = nbody_at(place, axis, 3);
      system->host.position[at] = (bodies[i].position[axis] - frame->origin[axis]) / frame->length;
      system->host.velocity[at] = (bodies[i].velocity[axis] - frame->velocity[axis]) / speed;
    }
  }
  return nbody_send_state(system);
}

struct nbody_system nbody_sources_of(const struct nbody_system *system) {
  struct nbody_system sources = *system;
  sources.blocks = system->source_blocks;
  sources.device.own.count = fw_min(system->device.own.count, sources.blocks[system->job->rank].count);
  return sources;
}

fw_status nbody_share_state(struct nbody_system *system) {
  FW_TRY(nbody_share(system, system->device.position, system->host.position, 3 * sizeof(double)));
  FW_TRY(nbody_share(system, system->device.velocity, system->host.velocity, 3 * sizeof(double)));
  return nbody_share(system, system->device.acceleration, system->host.acceleration, 3 * sizeof(double));
}

// The integrators leave in `sums` what falls on the padding, and expect zeros for the bodies.
static fw_status sum_potentials(const struct nbody_system *system, const struct nbody_survey_kernels *kernels,
                                const struct nbody_arrays *arrays) {
  const size_t bytes = NBODY_POTENTIAL_LEVELS * (size_t)system->padded * sizeof(double);
  FW_TRY(fw_stream_clear(system->stream, arrays->sums, bytes));
  FW_TRY(kernels->sum_potentials(system->stream, arrays));
  if (system->owners > 1)
    FW_TRY(nbody_collect_sums(system, system->blocks, NBODY_POTENTIAL_LEVELS / NBODY_LEVELS,
                              system->blocks[system->job->rank].first));
  FW_TRY(kernels->read_potentials(system->stream, arrays));
  return fw_stream_clear(system->stream, arrays->sums, bytes);
}

fw_status nbody_survey(struct nbody_system *system, enum nbody_survey kind, struct nbody_law law) {
  const struct nbody_survey_kernels *kernels =
      FW_PICK_KERNELS(nbody_survey_kernels, system->job->device.instructions, FW_DOUBLE);
  struct nbody_arrays arrays = system->device;
  arrays.law = law;
  const bool takes_pairs =
      kind == NBODY_POTENTIAL && !nbody_is_few(system) && !nbody_is_mostly_massless(&system->device);
  FW_TRY(takes_pairs ? sum_potentials(system, kernels, &arrays)
                     : kernels->survey(system->stream, &arrays, kind));
  return nbody_share(system, system->device.measure, system->host.measure, sizeof(double));
}

double nbody_potential_of(const struct nbody_system *system, int64_t body) {
  const double speed = system->frame.length / system->frame.time;
  return system->host.measure[body] * speed * speed;
}

double nbody_lag_of(const struct nbody_system *system, int64_t body) {
  const struct nbody_clock *clock = system->host.clock;
  return clock ? ((double)clock->tick - system->host.last_tick[body]) * clock->tick_length : 0;
}

void nbody_locate(const struct nbody_system *system, int64_t body, double position[3], double velocity[3]) {
  const struct nbody_arrays *host = &system->host;
  const double lag = nbody_lag_of(system, body);
  for (int axis = 0; axis < 3; axis++) {
    const int64_t at = nbody_at(body, axis, 3);
    position[axis] = host->position[at] + lag * (host->velocity[at] + lag / 2 * host->acceleration[at]);
    velocity[axis] = host->velocity[at] + lag * host->acceleration[at];
  }
}
