// What the CPU kernels share.
#pragma once

#include "nbody/pair_laws.h"

typedef void nbody_task(const void *context, int64_t item);

// Threads are woken only for `cost` of more than some microseconds, counted in pairs.
FW_INLINE void nbody_for_each(int64_t items, int64_t cost, nbody_task *task, const void *context) {
  if (cost < 20000 || items < 2) {
    for (int64_t item = 0; item < items; item++)
      task(context, item);
    return;
  }
#pragma omp parallel for schedule(dynamic)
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
