// The bodies of a run: their arrays on the device and on the host, and who owns which.
//
// Every rank moves only its own block, and has room for all bodies at outputs. A system too small to be worth
// sharing is rank 0's alone, and only that rank calls the functions here.
#pragma once

#include "driver/solver.h"
#include "nbody/frame.h"
#include "nbody/kernels.h"
#include "nbody/order.h"
#include "nbody/parameters.h"

struct nbody_system {
  struct fw_job *job;
  struct nbody_settings settings;
  struct nbody_frame frame;
  int64_t count, padded;
  struct nbody_order order;
  int owners;                    // 1, or all ranks
  struct fw_slab *blocks;        // of each owner, in whole groups
  struct fw_slab *source_blocks; // the same, less the test particles at the end where those are most bodies
  bool is_working;

  // On a CPU these are the same memory. Beside a GPU the host has only what is written or sent.
  struct nbody_arrays device, host;
  struct fw_stream *stream;

  double total_mass;    // in the frame's units
  double *masses;       // as given
  const int32_t *lines; // of the bodies in their table, in its order; or NULL
};

static inline bool nbody_is_few(const struct nbody_system *system) {
  return system->count <= nbody_few(&system->job->device);
}

// Then Hermite's steps are those of sweeps.h.
static inline bool nbody_takes_sweeps(const struct nbody_system *system) {
  return system->settings.integrator == NBODY_HERMITE && nbody_has_few_masses(&system->device) &&
         system->count > NBODY_FEW_ON_CPU;
}

// Splits the bodies and adds the memory to the plan. The settings, frame, count and order are set before.
void nbody_plan_system(struct nbody_system *system);
fw_status nbody_create_system(struct nbody_system *system);

size_t nbody_real_bytes(const struct nbody_system *system); // of a number in the force sums

// Takes the addresses of two pointers, which on a CPU get the same memory.
fw_status nbody_allocate_twins(const struct nbody_system *system, void *device_pointer, void *host_pointer,
                               size_t bytes);

// Between twins. A fetch has arrived when it returns; what is sent must stand until the next fetch.
fw_status nbody_fetch(const struct nbody_system *system, void *host, const void *device, size_t bytes);
fw_status nbody_send(const struct nbody_system *system, void *device, const void *host, size_t bytes);

// Send the host's positions and velocities; and those with the masses and accelerations.
fw_status nbody_send_motion(const struct nbody_system *system);
fw_status nbody_send_state(struct nbody_system *system);

// Sends the host's Hermite steps, and queues the rank's bodies by them. Before the first leg any order will
// do.
fw_status nbody_send_steps(const struct nbody_system *system);

// Converts the input's bodies to the frame, at time 0, and sends them.
fw_status nbody_set_bodies(struct nbody_system *system, const struct nbody_body *bodies);

// A view in which the next two functions leave out what `source_blocks` does.
struct nbody_system nbody_sources_of(const struct nbody_system *system);

// Brings positions, velocities and accelerations from their owners to every host and device.
fw_status nbody_share_state(struct nbody_system *system);

// Fills host.measure for all bodies, from a state that has been shared. `law` is in the frame's units.
fw_status nbody_survey(struct nbody_system *system, enum nbody_survey kind, struct nbody_law law);

// In the user's units, after a survey of the potential.
double nbody_potential_of(const struct nbody_system *system, int64_t body);

// How long ago a body took its latest step, in the frame's units; and where it is now. The host's state must
// be current.
double nbody_lag_of(const struct nbody_system *system, int64_t body);
void nbody_locate(const struct nbody_system *system, int64_t body, double position[3], double velocity[3]);

static inline void nbody_get_vector(const double *array, int64_t body, double vector[3]) {
  for (int axis = 0; axis < 3; axis++)
    vector[axis] = array[nbody_at(body, axis, 3)];
}
