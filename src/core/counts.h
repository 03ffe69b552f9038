// Arithmetic on 64-bit counts. Divisors are positive and the rest not negative.
#pragma once

#include "core/inline.h"

#include <stdint.h>

FW_INLINE int64_t fw_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

FW_INLINE int64_t fw_max(int64_t a, int64_t b) {
  return a > b ? a : b;
}

FW_INLINE int64_t fw_divide_up(int64_t count, int64_t divisor) {
  return (count + divisor - 1) / divisor;
}

FW_INLINE int64_t fw_round_up(int64_t count, int64_t multiple) {
  return fw_divide_up(count, multiple) * multiple;
}
