#pragma once

#include "lens/map.h"

enum { LAYERS = LENS_MU + 1 };

double log_uniform(double low, double high);

// One cluster-sized halo and some galaxies, perhaps far from the origin, and a grid over them with LAYERS
// layers.
struct lens_model random_model(struct fw_arena *arena, int halos, struct lens_map_request *request);
