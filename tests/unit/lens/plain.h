// The profiles as the literature writes them, in long double and with nothing merged: what the kernels are
// held to.
#pragma once

#include "lens/kernels.h"
#include "lens/model.h"

// Adds a halo's fields at (x, y), for Dls/Ds = 1.
void plain_add_halo(const struct lens_halo *halo, const struct lens_cosmology *cosmology, double x, double y,
                    long double fields[LENS_FIELDS]);
