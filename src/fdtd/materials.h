// The materials of a case, and their poles as the kernels step them.
#pragma once

#include "fdtd/grid.h"

// Adds strength/(resonance^2 - w^2 - i w damping) to eps; all in radians. Without `resonance` it is Drude's.
struct fdtd_pole {
  double strength, resonance, damping;
};

struct fdtd_material {
  const char *name, *place;
  double eps, mu, conductivity;
  bool is_pec;
  struct fdtd_pole *poles;
  int64_t pole_count;
  int first_current, current_count; // the poles, and then the conduction, among those of all materials
};

struct fdtd_materials {
  struct fdtd_material *list; // vacuum and pec come first
  int64_t count;
  int current_count;
};

void fdtd_read_materials(struct fw_arena *arena, const struct fw_node *given,
                         struct fdtd_materials *materials);

// The material that a key names.
fw_status fdtd_find_material(const struct fdtd_materials *materials, const struct fw_node *section,
                             const char *name, const struct fdtd_material **material);

// How much of the time step is stable in a material, whose eps meets the least mu of all; 1 at most.
double fdtd_stable_share(const struct fdtd_grid *grid, const struct fdtd_material *material, double least_mu);

// Refuses a material where that is less than all of it.
fw_status fdtd_check_stability(const struct fdtd_grid *grid, const struct fdtd_material *material,
                               double least_mu);

// Whether a pole swings so far in one step that the ghosts' E must be renewed after it has acted.
bool fdtd_has_stiff_poles(const struct fdtd_grid *grid, const struct fdtd_materials *materials);

// What a current remembers: a resonance P and its change, a Drude term the change, and conduction nothing.
FW_INLINE int fdtd_variable_count(const struct fdtd_material *material, int current) {
  return current == material->pole_count ? 0 : material->poles[current].resonance > 0 ? 2 : 1;
}

// The constants of fdtd_pole_step, for each current of the material.
void fdtd_current_constants(const struct fdtd_grid *grid, const struct fdtd_material *material,
                            double (*constants)[4]);

// What the poles and the conductivity add to eps.
double complex fdtd_susceptibility(const struct fdtd_material *material, double frequency);
