// Hermite's steps of many test particles beside a few masses.
//
// Nothing that a particle does matters to another body. So the host first takes the masses ahead alone, and
// keeps their trail; then each particle follows that at its own pace, and waits for no other. Where a sweep
// ends changes no bit.
#pragma once

#include "nbody/system.h"

struct nbody_sweeper;

fw_status nbody_plan_sweeps(struct nbody_system *system, struct nbody_sweeper **sweeper);
fw_status nbody_create_sweeps(struct nbody_sweeper *self);

// Moves the host's clock on, which must be running. It may pass `steps_left` where steps become shorter.
fw_status nbody_sweep(struct nbody_sweeper *self);
