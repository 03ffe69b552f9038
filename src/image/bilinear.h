// Compiled without fused multiply-adds, so that every device gives the same picture.
#pragma once

#include "core/lanes.h"
#include "image/kernels.h"

// Equal values stay exactly as they are, infinite ones too.
FW_KERNEL_INLINE lanes image_blend(lanes first, lanes second, lanes share) {
  return lanes_select(first == second, first, first * (1 - share) + second * share);
}

// At a whole x both neighbours are one value, so that a NaN beside it does not spread.
FW_KERNEL_INLINE lanes image_along_row(const real *row, lanes x) {
  const lanes left = lanes_floor(x), right = -lanes_floor(-x);
  return image_blend(lanes_gather(row, LANES_CONVERT(left, int_lanes)),
                     lanes_gather(row, LANES_CONVERT(right, int_lanes)), x - left);
}

// Fills FW_LANES pixels of row j, from column i on.
FW_KERNEL_INLINE void image_resample_pixels(struct image_resampling task, int64_t i, int64_t j) {
  const lanes x = lanes_load(task.x + i);
  const real y = task.y[j], below = floor(y), above = ceil(y);
  const lanes value =
      image_blend(image_along_row(task.values + (int64_t)below * task.columns, x),
                  image_along_row(task.values + (int64_t)above * task.columns, x), lanes_of(y - below));
  lanes_store(task.pixels + j * task.width + i, value, (int)(task.width - i));
}
