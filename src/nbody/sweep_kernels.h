// What a back end supplies for sweeps.h.
#pragma once

#include "core/device.h"
#include "nbody/paths.h"

// The masses as they were before each of their block steps, and after the last.
struct nbody_trail {
  const int64_t *ticks; // of those steps: an entry serves up to its tick
  const struct nbody_source *masses;
  int64_t until; // where the sweep ends
};

// What the particles have done in a sweep. It starts as zeros.
struct nbody_sweep_tally {
  unsigned long long body_steps;
  unsigned long long stuck; // nbody_stuck_mark of the first tick at which no step was short enough, or 0
  int32_t on_rung[NBODY_RUNGS];
};

// Earlier ticks have larger marks. It is its own inverse.
FW_INLINE int64_t nbody_stuck_mark(int64_t tick) {
  return NBODY_TICKS + 1 - tick;
}

struct nbody_sweep_kernels {
  // Has each test particle take all its steps that end by `trail->until`, and counts the rungs of those that
  // are not past it already. `clock` is the host's, and gives only the settings.
  fw_status (*follow_trail)(struct fw_stream *stream, const struct nbody_arrays *arrays,
                            const struct nbody_clock *clock, const struct nbody_trail *trail,
                            struct nbody_sweep_tally *tally);
};
FW_DECLARE_KERNELS(nbody_sweep_kernels);
