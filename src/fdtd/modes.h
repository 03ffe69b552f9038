// The modes of a waveguide's cross-section, as the grid carries them.
#pragma once

#include "fdtd/eigenpairs.h"

// It carries unit power, as a flux plane measures it. Its vectors are those of section.h.
struct fdtd_mode {
  double wave_number; // in radians a cell
  double n_eff, te_fraction;
  double *e, *g;
};

struct fdtd_guide {
  const char *place, *name;
  struct fdtd_direction direction;
  struct fdtd_section section;
  struct fdtd_eigensolver solver;
  int count;               // of the modes wanted
  bool needs_spare;        // one more is solved too, but is sure to be found only with this
  int found;               // of them all
  struct fdtd_mode *modes; // at the latest frequency, from the highest n_eff down
  double frequency, *values, *vectors;
};

// Reads `direction`, and refuses a window that is not a plane across it.
fw_status fdtd_plan_guide(const struct fdtd_grid *grid, const struct fw_node *entry, const char *name,
                          const struct fdtd_region *region, int count, struct fdtd_guide *guide);

void fdtd_create_guide(struct fw_arena *arena, const struct fdtd_scene *scene,
                       const struct fdtd_region *region, struct fdtd_guide *guide);

// The ports of one waveguide are then solved only once.
void fdtd_share_if_alike(struct fdtd_guide *guide, struct fdtd_guide *other, double frequency);

// From now on, and at the latest frequency too.
fw_status fdtd_solve_spare_mode(struct fdtd_guide *guide);

// Refuses a cross-section with a metal, or with too few modes that propagate.
fw_status fdtd_solve_guide(struct fdtd_guide *guide, double frequency);
