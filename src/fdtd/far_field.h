// What a closed box radiates.
#pragma once

#include "fdtd/surfaces.h"

// Collective. R E exp(-i k R) far away, as [theta][phi].
fw_status fdtd_far_field(const struct fdtd_surface *surface, double complex *e_theta, double complex *e_phi);
