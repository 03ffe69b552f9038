// A user's array of eps or mu, with a value for each voxel of a box.
#pragma once

#include "fdtd/grid.h"
#include "fdtd/shapes.h"

struct fdtd_voxels {
  const double *values; // NULL where it is 1 throughout
  int64_t count[3], stride[3];
  double least, most;
};

// Collective. `name` is the object's key, eps or mu.
fw_status fdtd_read_voxels(struct fw_job *job, const struct fdtd_grid *grid, const struct fw_node *object,
                           const char *name, struct fdtd_voxels *voxels);

// Over the part of a cube that lies in the box.
struct fdtd_voxel_mean {
  double mean, inverse; // of the values, and of their inverses
  double slope[3];      // about the difference across the cube
};
struct fdtd_voxel_mean fdtd_mean_of_voxels(const struct fdtd_voxels *voxels, const struct fdtd_shape *box,
                                           const struct fdtd_cuboid *cube);
