// The bodies of a run: their arrays on the device and on the host, and who owns which.
//
// Every rank has room for all bodies and moves only its own block. A system too small to be worth sharing
// is rank 0's alone, and only that rank calls the functions here.
#pragma once

#include "driver/solver.h"
#include "nbody/frame.h"
#include "nbody/kernels.h"
#include "nbody/parameters.h"

struct nbody_system {
  struct fw_job *job;
  struct nbody_settings settings;
  struct nbody_frame frame;
  int64_t count, padded;
  int owners; // 1, or all ranks
  bool is_working;

  // On a CPU these are the same memory. Beside a GPU the host has only what is written or sent.
  struct nbody_arrays device, host;
  struct fw_stream *stream;

  double total_mass;    // in the frame's units
  double *masses;       // as given
  const int32_t *lines; // of the bodies in their table, or NULL
};

// Splits the bodies and adds the memory to the plan. The settings, frame and count are set before.
void nbody_plan_system(struct nbody_system *system);
fw_status nbody_create_system(struct nbody_system *system);

struct fw_slab nbody_block_of(const struct nbody_system *system, int rank);
size_t nbody_source_bytes(const struct nbody_system *system); // of one body

// Memory on the device, and its twin on the host.
fw_status nbody_allocate_twins(const struct nbody_system *system, void *device_pointer, void *host_pointer,
                               size_t bytes);

// Between twins. A fetch has arrived when it returns; what is sent must stand until the next fetch.
fw_status nbody_fetch(const struct nbody_system *system, void *host, const void *device, size_t bytes);
fw_status nbody_send(const struct nbody_system *system, void *device, const void *host, size_t bytes);

// Sends the host's masses, positions, velocities and accelerations.
fw_status nbody_send_state(struct nbody_system *system);

// Converts bodies to the frame, at time 0, and sends them.
fw_status nbody_set_bodies(struct nbody_system *system, const struct nbody_body *bodies);

// Brings positions, velocities and accelerations from their owners to every host and device.
fw_status nbody_share_state(struct nbody_system *system);

// Fills host.measure for all bodies, from a state that has been shared. `law` is in the frame's units.
fw_status nbody_survey(struct nbody_system *system, enum nbody_survey kind, struct nbody_law law);

// In the user's units, after a survey of the potential.
double nbody_potential_of(const struct nbody_system *system, int64_t body);

static inline void nbody_get_vector(const double *array, int64_t body, double vector[3]) {
  for (int axis = 0; axis < 3; axis++)
    vector[axis] = array[nbody_at(body, axis, 3)];
}
