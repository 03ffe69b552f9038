#include "mandelbrot/physics.h"

static fw_status count(struct fw_stream *stream, struct mandelbrot_view view, int64_t first_row, int64_t rows,
                       int32_t *counts) {
  lanes offsets;
  for (int lane = 0; lane < FW_LANES; lane++)
    offsets[lane] = lane;
#pragma omp parallel for schedule(dynamic)
  for (int64_t row = 0; row < rows; row++)
    for (int64_t column = 0; column < view.columns; column += FW_LANES) {
      const lanes found = mandelbrot_escape_count(view, offsets + (real)column, (real)(first_row + row));
      for (int lane = 0; lane < FW_LANES && column + lane < view.columns; lane++)
        counts[row * view.columns + column + lane] = (int32_t)found[lane];
    }
  return FW_OK;
}

FW_DEFINE_KERNELS(mandelbrot_kernels) = {count};
