// What a back end supplies for sweeps.h.
#pragma once

#include "core/device.h"
#include "nbody/paths.h"

// The masses as they were before each of their block steps, and after the last.
struct nbody_trail {
  const int64_t *ticks; // of those steps: an entry serves up to its tick
  const struct nbody_source *masses;
  unsigned long long *seen; // for nbody_see_tick
  int64_t until;            // where the sweep ends
};

// What the particles have done in a sweep. It starts as zeros.
struct nbody_sweep_tally {
  unsigned long long steps, body_steps; // the first are those at which no mass was active
  // The nbody_earliness of the first tick at which no step was short enough, and of the first at which
  // NBODY_MOST_SWEPT_STEPS were used up; or 0.
  unsigned long long stuck, halted;
  int32_t on_rung[NBODY_RUNGS];
};

// Positive for every tick, and its own inverse.
FW_INLINE int64_t nbody_earliness(int64_t tick) {
  return NBODY_TICKS + 1 - tick;
}

// The ticks at which a body has been active in a sweep are a hash table that starts as zeros.
enum { NBODY_TICK_BITS = 15, NBODY_SEEN_TICKS = 1 << NBODY_TICK_BITS };

// A thread's steps in a row. An encounter may leave a particle on a hard orbit, and signals must be answered.
enum { NBODY_MOST_SWEPT_STEPS = NBODY_SEEN_TICKS };

// Adds a tick, and returns whether it is new. A full table takes all for new.
FW_INLINE bool nbody_see_tick(unsigned long long *seen, int64_t given) {
  enum { MOST_LOOKS = 64 };
  const unsigned long long tick = (unsigned long long)given;
  const unsigned long long first = (tick ^ tick >> 29) * 0x9E3779B97F4A7C15U >> (64 - NBODY_TICK_BITS);
  for (unsigned look = 0; look < MOST_LOOKS; look++) {
    unsigned long long *place = seen + (first + look) % NBODY_SEEN_TICKS;
#ifdef __CUDA_ARCH__
    const unsigned long long cached = *place, found = cached ? cached : atomicCAS(place, 0, tick);
#else
    const unsigned long long cached = __atomic_load_n(place, __ATOMIC_RELAXED),
                             found = cached ? cached : __sync_val_compare_and_swap(place, 0, tick);
#endif
    if (found == 0 || found == tick)
      return found == 0;
  }
  return true;
}

struct nbody_sweep_kernels {
  // Has each test particle take all its steps that end by `trail->until`, or by an earlier tick that it
  // tallies, and counts the rungs of those that are not past the former already. `clock` is the host's, and
  // gives only the settings.
  fw_status (*follow_trail)(struct fw_stream *stream, const struct nbody_arrays *arrays,
                            const struct nbody_clock *clock, const struct nbody_trail *trail,
                            struct nbody_sweep_tally *tally);
};
FW_DECLARE_KERNELS(nbody_sweep_kernels);
