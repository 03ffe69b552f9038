#include "core/counts.h"
#include "cuda/core/status.h"
#include "mandelbrot/physics.h"

enum { THREADS = 128 };

static __global__ void count_pixels(mandelbrot_view view, int64_t first_row, int64_t pixels,
                                    int32_t *counts) {
  const int64_t pixel = (int64_t)blockIdx.x * THREADS + threadIdx.x;
  if (pixel < pixels)
    counts[pixel] = (int32_t)mandelbrot_escape_count(view, (real)(pixel % view.columns),
                                                     (real)(first_row + pixel / view.columns));
}

static fw_status count(fw_stream *stream, mandelbrot_view view, int64_t first_row, int64_t rows,
                       int32_t *counts) {
  const int64_t pixels = rows * view.columns;
  count_pixels<<<fw_divide_up(pixels, THREADS), THREADS, 0, FW_QUEUE(stream)>>>(view, first_row, pixels,
                                                                                counts);
  return FW_LAUNCHED();
}

FW_DEFINE_KERNELS(mandelbrot_kernels) = {count};
