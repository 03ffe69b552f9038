// The group /geometry of the results: all that a figure of the case needs.
#pragma once

#include "fdtd/simulation.h"

double fdtd_geometry_bytes(const struct fdtd_grid *grid);

// It takes neither time nor memory in proportion to the grid.
void fdtd_describe_geometry(const struct fdtd_simulation *simulation, struct fw_contents *results);
