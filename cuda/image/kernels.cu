#include "core/counts.h"
#include "cuda/core/status.h"
#include "image/bilinear.h"

enum { THREADS = 128 };

static __global__ void resample_pixels(image_resampling task) {
  const int64_t pixel = (int64_t)blockIdx.x * THREADS + threadIdx.x;
  if (pixel < task.width * task.height)
    image_resample_pixels(task, pixel % task.width, pixel / task.width);
}

static fw_status resample(fw_stream *stream, image_resampling task) {
  resample_pixels<<<fw_divide_up(task.width * task.height, THREADS), THREADS, 0, FW_QUEUE(stream)>>>(task);
  return FW_LAUNCHED();
}

FW_DEFINE_KERNELS(image_kernels) = {resample};
