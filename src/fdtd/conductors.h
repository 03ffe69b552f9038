// Which points of the grid the perfect conductors hold.
#pragma once

#include "fdtd/scene.h"

// A point on a conductor's surface belongs to it, so that a sheet of no thickness counts.
bool fdtd_is_in_conductor(const struct fdtd_grid *grid, const struct fdtd_view *view,
                          const double position[3]);
