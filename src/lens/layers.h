// How each quantity is labelled, in HDF5 and in FITS.
#pragma once

#include "lens/map.h"

// A dataset in `group`, or none where that is NULL.
struct fw_layer lens_layer(struct fw_arena *arena, const char *group, enum lens_quantity quantity);
const char *lens_quantity_name(enum lens_quantity quantity);

// The quantities that the key `maps` selects, as bits.
unsigned lens_selected_quantities(uint64_t words);

// Has the layer written as a FITS image too, with world coordinates and the redshifts.
void lens_add_fits(struct fw_arena *arena, const struct lens_model *model,
                   const struct lens_map_request *request, const char *name, struct fw_layer *layer);

// Sets the factors of the time and mass maps, for a source redshift.
void lens_set_factors(const struct lens_model *model, double z_source, double *time_factor,
                      double *mass_factor);
