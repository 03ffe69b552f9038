// Compiled without fused multiply-adds, so that every device gives the same counts.
#pragma once

#include "core/lanes.h"
#include "mandelbrot/kernels.h"

// How many steps of z -> z^2 + c, from 0, leave |z| <= 2; at most view.iterations.
FW_KERNEL_INLINE lanes mandelbrot_escape_count(struct mandelbrot_view view, lanes column, real row) {
  const lanes cx = view.x0 + column * view.dx;
  const real cy = view.y0 + row * view.dy;
  lanes x = lanes_of(0), y = x, count = x;
  lane_mask inside = count == 0;
  for (int32_t step = 0; step < view.iterations && lanes_any(inside); step++) {
    const lanes next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
    inside = inside & (x * x + y * y <= 4);
    count = lanes_select(inside, count + 1, count);
  }
  return count;
}
