// Maxwell's equations on a cross-section of the grid, for fields that go as exp(i beta w) along its normal w.
//
// Vectors are [2][v][u], with u and v the axes that follow w: e is (E_u, E_v), and g is (H_v, -H_u) at the
// same places. The window's rim is an electric wall, unless it is the cell's magnetic or periodic one.
#pragma once

#include "fdtd/region.h"
#include "fdtd/smoothing.h"

struct fdtd_section {
  const struct fdtd_scene *scene;
  struct fdtd_region region;
  int normal;
  int count[2];   // nodes along u and v
  int64_t points; // in one component
  struct fdtd_view view, near;
  double *weights; // the area that each value of a vector stands for

  // At the latest frequency, with lengths in cells.
  double frequency, w;
  double *eps[3], *mu[3]; // of E_u, E_v, E_w, and of H_v, H_u, H_w; 0 where the field must vanish
  double highest;         // the largest eps mu
  bool is_dispersive;
  double *inverses[2]; // 1/(w eps) of E_w and 1/(w mu) of H_w, or 0
};

void fdtd_create_section(struct fw_arena *arena, const struct fdtd_scene *scene,
                         const struct fdtd_region *region, int normal, struct fdtd_section *section);

// Takes the real part of eps. Returns false where that is not positive.
bool fdtd_tune_section(struct fdtd_section *section, double frequency);

// As they are tuned now.
bool fdtd_are_sections_alike(const struct fdtd_section *section, const struct fdtd_section *other);

// beta g from e, and beta e from g, beta being 2 sin(beta h/2). `work` has room for three components.
void fdtd_section_g(const struct fdtd_section *section, const double *e, double *g, double *work);
void fdtd_section_e(const struct fdtd_section *section, const double *g, double *e, double *work);

// The integral of e.g over one component, or over both where `component` is -1.
double fdtd_section_overlap(const struct fdtd_section *section, const double *e, const double *g,
                            int component);
