// Starts drawn at random: the same bodies on any number of ranks.
#pragma once

#include "nbody/system.h"

// About the radius that holds half the bodies, before they are drawn.
double nbody_model_radius(const struct nbody_model *model);

// Collective: draws the bodies into the system, which also sums the potential that scales them.
fw_status nbody_draw_model(struct nbody_system *system);
