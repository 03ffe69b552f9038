// The scenes of a case: each of its spins at each of its inclinations.
#pragma once

#include "blackhole/kernels.h"
#include "driver/solver.h"

struct bh_sweep {
  double *spins, *inclinations;
  int64_t spin_count, inclination_count, count;
  bool has_axes;           // results lead with [spin][inclination]
  struct bh_scene *scenes; // [spin][inclination]
};

// The radius of the innermost stable circular orbit.
double bh_isco(double spin);

// Refuses a disk that does not fit one of the spins.
fw_status bh_read_sweep(struct fw_job *job, struct bh_sweep *sweep);

// Adds a sheet that is given for one scene, and stacks it for the others.
struct fw_sheet *bh_add_sheet(struct fw_job *job, const struct bh_sweep *sweep, struct fw_sheet sheet);

// Adds a result that is one number for each scene.
void bh_add_scene_values(struct fw_contents *results, const struct bh_sweep *sweep, const char *path,
                         const char *units, const char *description, double *values);
