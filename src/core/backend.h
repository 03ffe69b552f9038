// What a kind of device supplies. Only device.c calls it; everything else goes through device.h.
#pragma once

#include "core/device.h"

struct fw_backend {
  // Sets the name, the instructions and the memory, and readies the device for this thread.
  fw_status (*start)(struct fw_device *device);
  fw_status (*wait_for_device)(void);

  fw_status (*allocate)(size_t bytes, void **memory); // zeroed
  void (*release)(void *memory);
  fw_status (*allocate_staging)(size_t bytes, void **memory);
  void (*release_staging)(void *memory);

  fw_status (*create_stream)(struct fw_stream *stream);
  void (*release_stream)(void *stream);
  fw_status (*copy)(struct fw_stream *stream, void *to, const void *from, size_t bytes);
  fw_status (*copy_rows)(struct fw_stream *stream, void *to, size_t to_stride, const void *from,
                         size_t from_stride, size_t row_bytes, size_t rows);
  fw_status (*clear)(struct fw_stream *stream, void *memory, size_t bytes);
  fw_status (*follow)(struct fw_stream *stream, struct fw_stream *leader);
  fw_status (*wait)(struct fw_stream *stream);
  fw_status (*set_mark)(struct fw_stream *stream, enum fw_mark mark);
  fw_status (*time_marks)(struct fw_stream *stream, double *seconds);

  fw_status (*record)(struct fw_recording *recording);
  void (*release_recording)(void *recording);
  fw_status (*replay)(const struct fw_recording *recording);
};

extern const struct fw_backend fw_cpu_backend;

// From cuda/core/, or from no_gpu.c in a build without nvcc. With a count of 0, `absence` says why.
fw_status fw_find_gpus(const struct fw_backend **backend, int *count, const char **absence);
