// Two axes of a dataset, the others being held at one index.
#pragma once

#include "io/hdf5_file.h"

struct image_plane {
  struct fw_h5 file;
  const char *dataset;
  bool is_complex;
  int row_axis, column_axis;
  int64_t rows, columns;
  struct fw_box box;
};

// `place` is a run folder or an HDF5 file, and `slices` is like "frequency=0,z=12". It ends with the arena.
fw_status image_open_plane(struct fw_arena *arena, const char *place, const char *dataset, const char *slices,
                           struct image_plane **plane);

// Complex values give their magnitudes, and so do real ones if that is asked for.
fw_status image_read_rows(struct image_plane *plane, int64_t first, int64_t count, bool as_magnitudes,
                          double *values);
