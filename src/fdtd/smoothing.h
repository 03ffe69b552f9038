// The medium at the grid's points, averaged over a cell about each so that errors stay of second order.
#pragma once

#include "fdtd/scene.h"

enum { FDTD_MOST_SHARES = 16 };

// What one component of a field meets.
struct fdtd_local_medium {
  double inverse; // of eps without its poles, or of mu: the tensor's diagonal term; 0 in a perfect conductor
  int share_count;
  struct {
    const struct fdtd_material *material; // one with currents
    double weight;
  } shares[FDTD_MOST_SHARES];
};

// The view must hold the point's surroundings.
void fdtd_medium_at(const struct fdtd_scene *scene, const struct fdtd_view *view, int component,
                    const double position[3], struct fdtd_local_medium *medium);

// The same at a global index of the component's lattice.
void fdtd_medium_at_index(const struct fdtd_scene *scene, const struct fdtd_view *view, int component,
                          const int index[3], struct fdtd_local_medium *medium);

// eps with its poles, or mu; 0 in a perfect conductor.
double complex fdtd_medium_response(const struct fdtd_local_medium *medium, double frequency);

// The terms yz, zx and xy of the inverse of eps at a node. They are zero where poles or a perfect conductor
// reach one of its edges, so that the two kinds of increment never meet.
void fdtd_off_diagonal_at(const struct fdtd_scene *scene, const struct fdtd_view *view,
                          const double position[3], double terms[3]);
