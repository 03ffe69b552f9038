// The objects of a case, with their images across periodic walls.
#pragma once

#include "fdtd/materials.h"
#include "fdtd/shapes.h"
#include "fdtd/voxels.h"

struct fdtd_object {
  struct fdtd_shape shape;
  const struct fdtd_material *material; // of an array, its least values
  const struct fdtd_voxels *voxels;     // of an array, for eps and for mu; else NULL
};

// The objects that may show in some box, the topmost first, and what lies under them there.
struct fdtd_view {
  const struct fdtd_object **objects;
  int64_t count;
  const struct fdtd_material *base;
};

enum fdtd_smoothing { FDTD_TENSOR, FDTD_DIAGONAL, FDTD_STAIRCASE };

struct fdtd_scene {
  const struct fdtd_grid *grid;
  struct fdtd_materials materials;
  struct fdtd_view all;
  enum fdtd_smoothing smoothing;
  bool is_magnetic;
  bool is_uniform[2];    // eps, and mu
  unsigned damped[3][2]; // as bits, the components whose poles the PML on that side damps
  double highest_index;  // of refraction, without poles
};

// Collective. Refuses materials that are unstable.
fw_status fdtd_read_scene(struct fw_job *job, const struct fdtd_grid *grid, struct fdtd_scene *scene);

// A view with room for all of the scene's objects.
struct fdtd_view fdtd_empty_view(struct fw_arena *arena, const struct fdtd_scene *scene);

void fdtd_narrow_view(const struct fdtd_view *wide, const struct fdtd_cuboid *box, struct fdtd_view *narrow);

struct fdtd_cuboid fdtd_whole_cell(const struct fdtd_grid *grid);

// The side is in cells.
struct fdtd_cuboid fdtd_cube_at(const struct fdtd_grid *grid, const double position[3], double side);

// All that smoothing may look at for the cells whose nodes lie between these positions.
struct fdtd_cuboid fdtd_surroundings(const struct fdtd_grid *grid, const double low[3], const double high[3]);

// Bounds on the memory that the scene's coefficients and poles take on the device, over all ranks.
void fdtd_estimate_scene(const struct fdtd_scene *scene, double *coefficient_bytes, double *pole_bytes);
