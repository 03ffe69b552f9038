// The pixels at and round the halos' centres, which are known before anything is computed.
#pragma once

#include "lens/term_list.h"

// The keys of all patches, clipped to the grid, each once.
struct lens_keys lens_patch_pixels(struct fw_arena *arena, struct lens_terms terms,
                                   const struct lens_grid *grid);

// How many nodes lie exactly on a singular centre, and so have no Hessian.
int64_t lens_count_singular_pixels(struct lens_terms terms, const struct lens_grid *grid, const double *x,
                                   const double *y);
