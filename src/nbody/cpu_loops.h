// What the CPU kernels share.
#pragma once

#include "nbody/pair_laws.h"

#include <omp.h>

typedef void nbody_task(const void *context, int64_t item);

// Threads are woken only for more than some microseconds of work.
FW_INLINE int nbody_threads_for(int64_t pairs) {
  return pairs < 20000 ? 1 : omp_get_max_threads();
}

// In turn, item i goes to thread i % threads, whose cache may still hold its data; else to any that is free.
FW_INLINE void nbody_for_each(int64_t items, int threads, bool in_turn, nbody_task *task,
                              const void *context) {
  if (threads == 1 || items == 1) {
    for (int64_t item = 0; item < items; item++)
      task(context, item);
    return;
  }
  omp_set_schedule(in_turn ? omp_sched_static : omp_sched_dynamic, 1);
#pragma omp parallel for schedule(runtime)
  for (int64_t item = 0; item < items; item++)
    task(context, item);
}

FW_INLINE real nbody_add_lanes(lanes value) {
  real parts[FW_LANES];
  memcpy(parts, &value, sizeof parts);
  FW_UNROLL
  for (int width = FW_LANES / 2; width > 0; width /= 2) {
#pragma omp simd
    for (int lane = 0; lane < width; lane++)
      parts[lane] += parts[lane + width];
  }
  return parts[0];
}
