// What a back end supplies.
#pragma once

#include "core/device.h"

// Pixel (column, row) is the point (x0 + column dx, y0 + row dy).
struct mandelbrot_view {
  double x0, dx, y0, dy;
  int64_t columns;
  int32_t iterations;
};

struct mandelbrot_kernels {
  // Fills counts[rows][columns], on the device.
  fw_status (*count)(struct fw_stream *stream, struct mandelbrot_view view, int64_t first_row, int64_t rows,
                     int32_t *counts);
};
FW_DECLARE_KERNELS(mandelbrot_kernels);
