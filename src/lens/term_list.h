// Turns a model's halos into the terms that the kernels sum.
#pragma once

#include "lens/model.h"
#include "lens/tiles.h"

struct lens_terms {
  struct lens_term *terms; // by redshift and shape, then weakest first, which keeps running sums small
  int count;
};

// For one source redshift, with Dls/Ds folded in; for an infinite one that is 1. Halos that deflect nothing
// are left out.
struct lens_terms lens_terms_for_source(struct fw_arena *arena, const struct lens_model *model,
                                        double z_source);

// Whether a term has a centre at all; and whether its Hessian has no value there.
bool lens_has_centre(const struct lens_term *term);
bool lens_is_singular(const struct lens_term *term);

// Bounds on what single precision gets wrong: in a Hessian entry, per LENS_TERM_SIZES; and in the deflection,
// in arcsec, anywhere on the grid outside the patches round the centres.
double lens_hessian_rounding(struct lens_terms terms, bool is_tree);
double lens_deflection_rounding(struct lens_terms terms, const struct lens_grid *grid, bool is_tree);
