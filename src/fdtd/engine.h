// One rank's fields on its device, and the ways in which numbers get there and back.
#pragma once

#include "fdtd/kernels.h"
#include "fdtd/medium.h"

// The passes between two looks at the device. What they need from the host is sent for all of them at once.
enum { FDTD_CHUNK = 32 };

struct fdtd_engine {
  const struct fdtd_grid *grid;
  const struct fw_device *device;
  const struct fdtd_kernels *kernels;
  struct fw_stream *stream;
  struct fdtd_layout layout; // the grid's, with what lies on the device
  const struct fdtd_tiling *tiling;
  bool runs_errands; // or else adds increments: see stepper.c
  void *copies[2];
  int current;         // the copy that holds the state
  double *decay[3][2]; // the host's copy of the layout's
  void *packed;
  double *energies; // on the device
};

// Puts one of the kernels on the engine's stream.
#define FDTD_LAUNCH(engine, kernel, ...)                                                                     \
  (engine)->kernels->kernel((engine)->stream, (engine)->tiling, __VA_ARGS__)

// An idle rank has no medium, and gets no fields.
fw_status fdtd_create_engine(const struct fw_device *device, const struct fdtd_scene *scene,
                             const struct fdtd_medium *medium, struct fdtd_engine *engine);

size_t fdtd_copy_bytes(const struct fdtd_grid *grid);

// The CPU steps in place, and needs a second copy only to pass poles through.
int fdtd_count_copies(const struct fw_device *device, const struct fdtd_scene *scene);

FW_INLINE int fdtd_copy_after_pass(const struct fdtd_engine *engine, int from) {
  return engine->device->is_gpu ? !from : from;
}

FW_INLINE void *fdtd_reals_after(const struct fdtd_grid *grid, const void *reals, int64_t count) {
  return (char *)reals + count * (int64_t)grid->real_bytes;
}

FW_INLINE double fdtd_real_at(const struct fdtd_grid *grid, const void *reals, int64_t index) {
  return grid->precision == FW_DOUBLE ? ((const double *)reals)[index]
                                      : (double)((const float *)reals)[index];
}

FW_INLINE void fdtd_set_real(const struct fdtd_grid *grid, void *reals, int64_t index, double value) {
  if (grid->precision == FW_DOUBLE)
    ((double *)reals)[index] = value;
  else
    ((float *)reals)[index] = (float)value;
}

// As fw_device_upload, in the fields' precision.
fw_status fdtd_upload_reals(const struct fdtd_grid *grid, const struct fw_device *device, void *pointer,
                            const double *values, int64_t count);

// Reals that cross in every chunk: a pinned buffer and its twin on the device.
struct fdtd_feed {
  void *host, *device;
  size_t bytes;
};
fw_status fdtd_create_feed(const struct fdtd_engine *engine, int64_t count, struct fdtd_feed *feed);

// Device memory seen as part of a global array of reals. `memory` is the element with the indices `first`.
struct fdtd_window {
  const struct fdtd_engine *engine;
  void *memory;
  int axes;
  int64_t first[FDTD_PACKED_AXES], stride[FDTD_PACKED_AXES];
};
fw_box_copy fdtd_window_get, fdtd_window_put; // their context is a window

// Collective. Half the integral of eps E^2 + mu H^2, summed in an order that does not depend on the ranks.
fw_status fdtd_total_energy(const struct fdtd_engine *engine, double *energy);
