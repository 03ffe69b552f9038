#include "image/bilinear.h"

static fw_status resample(struct fw_stream *stream, struct image_resampling task) {
#pragma omp parallel for
  for (int64_t j = 0; j < task.height; j++)
    for (int64_t i = 0; i < task.width; i += FW_LANES)
      image_resample_pixels(task, i, j);
  return FW_OK;
}

FW_DEFINE_KERNELS(image_kernels) = {resample};
