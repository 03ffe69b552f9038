// The bodies in files: results, and Gadget-style snapshots with their XDMF. The host's state must be current.
#pragma once

#include "nbody/system.h"

void nbody_describe_bodies(const struct nbody_system *system, double time, struct fw_contents *results);

// The names that snapshots start with, ending with NULL.
const char *const *nbody_first_files(struct fw_arena *arena);

// Both are collective.
fw_status nbody_write_snapshot(const struct nbody_system *system, int64_t number, double time);
fw_status nbody_write_xdmf(const struct nbody_system *system, const double *times, int64_t count);

enum { NBODY_RESULT_BYTES = 112, NBODY_SNAPSHOT_BYTES = 72 }; // a body
