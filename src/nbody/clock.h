// Hermite's block steps run from this, so that the host need not look between them.
//
// A body's step is 2^rung ticks, and ends on a multiple of that. So with the bodies queued by their rungs,
// the active ones are always at the front, and stay there with their new steps: only they are sorted again.
#pragma once

#include "core/counts.h"

#include <stdbool.h>

// This many ticks lie between two meetings of all bodies. Doubles hold them exactly.
enum { NBODY_RUNGS = 53 };
#define NBODY_TICKS (INT64_C(1) << (NBODY_RUNGS - 1))

struct nbody_clock {
  int64_t tick, next_tick; // of the latest block step, and of the coming one
  int64_t pause;           // no step starts at or after this tick
  int64_t longest;         // limit on the steps
  int64_t steps_left, body_steps;
  double tick_length, eta;
  double mass, pull_share;   // of all bodies; see frame.h
  double rounding;           // of the force sums
  int32_t active;            // of the rank's bodies, at the next tick
  int32_t stuck;             // 1 + a body whose step has fallen below one tick, or 0
  bool only_evaluates;       // a step of no length, that renews every acceleration and jerk
  int32_t ends[NBODY_RUNGS]; // of each rung in the queue
};

FW_INLINE bool nbody_is_running(const struct nbody_clock *clock) {
  return clock->steps_left > 0 && clock->tick < clock->pause && !clock->stuck;
}

// Of a step; and of a tick, the highest rung that is active there.
FW_INLINE int nbody_rung_of(int64_t ticks) {
#ifdef __CUDA_ARCH__
  return __ffsll(ticks) - 1;
#else
  return __builtin_ctzll((uint64_t)ticks);
#endif
}

// The highest rung whose step is no longer than `ticks`, or the lowest.
static inline int nbody_rung_within(double ticks) {
  return ticks >= NBODY_TICKS ? NBODY_RUNGS - 1 : ticks >= 1 ? 63 - __builtin_clzll((uint64_t)ticks) : 0;
}

// Where the first step of a rung ends after `tick`.
FW_INLINE int64_t nbody_tick_after(int64_t tick, int rung) {
  return fw_min(((tick >> rung) + 1) << rung, NBODY_TICKS);
}

// Sets the coming step by the rank's queue.
static inline void nbody_aim_clock(struct nbody_clock *clock) {
  int lowest = NBODY_RUNGS - 1;
  while (lowest > 0 && clock->ends[lowest - 1] > 0)
    lowest--;
  clock->next_tick = clock->only_evaluates ? NBODY_TICKS : nbody_tick_after(clock->tick, lowest);
  clock->active = clock->ends[nbody_rung_of(clock->next_tick)];
}

// Sorts the front of the queue, whose bodies have rungs up to `highest`. Each of `entries` is a body times
// NBODY_RUNGS, plus its rung.
static inline void nbody_sort_queue(struct nbody_clock *clock, int highest, const int32_t *entries,
                                    int32_t count, int32_t *queue) {
  int32_t *ends = clock->ends;
  for (int rung = highest; rung >= 0 && ends[rung] > 0; rung--)
    ends[rung] = 0;
  int32_t lowest = highest;
  for (int32_t i = 0; i < count; i++) {
    ends[entries[i] % NBODY_RUNGS]++;
    lowest = (int32_t)fw_min(lowest, entries[i] % NBODY_RUNGS);
  }
  for (int32_t rung = lowest, start = 0; rung <= highest; rung++) {
    const int32_t bodies = ends[rung];
    ends[rung] = start;
    start += bodies;
  }
  for (int32_t i = 0; i < count; i++)
    queue[ends[entries[i] % NBODY_RUNGS]++] = entries[i] / NBODY_RUNGS;
}
