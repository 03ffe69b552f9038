// From a vector's lanes to one number, by halves, so in a fixed order.
#pragma once

#include "core/lanes.h"

FW_KERNEL_INLINE lanes bh_rotated(lanes value, int distance) {
#ifdef __CUDACC__
  return value;
#else
  return lanes_shifted(value, value, distance);
#endif
}

FW_KERNEL_INLINE real bh_total(lanes value) {
  FW_UNROLL
  for (int distance = FW_LANES / 2; distance > 0; distance /= 2)
    value += bh_rotated(value, distance);
  return lanes_get(value, 0);
}

FW_KERNEL_INLINE real bh_least(lanes value) {
  FW_UNROLL
  for (int distance = FW_LANES / 2; distance > 0; distance /= 2)
    value = lanes_min(value, bh_rotated(value, distance));
  return lanes_get(value, 0);
}
