// What the owners of the bodies send each other, by way of the host. All of it is collective among them.
// `shares` has each owner's items, which follow each other.
#pragma once

#include "nbody/system.h"

// Work that needs only the rank's own share.
typedef fw_status nbody_own_work(void *context);

// Gives every host and device all shares of an array, and does `work` while they travel.
fw_status nbody_gather_during(const struct nbody_system *system, const struct fw_slab *shares, void *device,
                              void *host, size_t item_bytes, nbody_own_work *work, void *context);

// The same of an array with an item for each body, without work.
fw_status nbody_share(const struct nbody_system *system, void *device, void *host, size_t body_bytes);

// Adds up all ranks' sums, with `components` to an item. Each is left with its own share from item `place`
// on, which is 0 or at least the share's length, and with zeros in the rest.
fw_status nbody_collect_sums(const struct nbody_system *system, const struct fw_slab *shares, int components,
                             int64_t place);

// In place, on the host: `all` has `bytes_each` for each owner.
fw_status nbody_gather_notes(void *all, int bytes_each);
