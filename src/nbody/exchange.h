// What the owners of the bodies send each other, by way of the host. All of it is collective among them.
#pragma once

#include "nbody/system.h"

// Work that needs only the rank's own block.
typedef fw_status nbody_own_work(void *context);

// Gives every host and device all blocks of an array, and does `work` while they travel.
fw_status nbody_share_during(const struct nbody_system *system, void *device, void *host, size_t body_bytes,
                             nbody_own_work *work, void *context);
fw_status nbody_share(const struct nbody_system *system, void *device, void *host, size_t body_bytes);

// Adds up all ranks' sums, and leaves each with those of its own block.
fw_status nbody_collect_sums(const struct nbody_system *system);

// Lines up all ranks' reports, on the host.
fw_status nbody_gather_reports(const struct nbody_report *own, int own_count, struct nbody_report *all,
                               int32_t *count);
