#include "lens/term_list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Lenstool's: pi/c^2, in arcsec for a dispersion in km/s.
static const double arcsec_per_dispersion2 = 7.209970e-6;

// Lenstool takes a dPIE as round up to the first, and gives a round PIEMD the second.
static const double round_dpie_limit = 2e-4, round_piemd_ellipticity = 1e-5;

// The lensing strength b0, for Dls/Ds = 1.
static double strength_of(const struct lens_halo *halo, const struct lens_cosmology *cosmology) {
  const double isothermal = 4 * arcsec_per_dispersion2 * halo->v_disp * halo->v_disp;
  switch (halo->profile) {
  case LENS_PROFILE_SIS:
  case LENS_PROFILE_SIE:
    return isothermal;
  case LENS_PROFILE_POINT_MASS:
    return 4 * 206264.81 * 1.475 * halo->mass / (896952.55 * lens_distance_over_h(cosmology, halo->z));
  case LENS_PROFILE_SHEET:
    return halo->surface_density * lens_distance_over_h(cosmology, halo->z) / 0.11585881;
  case LENS_PROFILE_SHEAR:
    return halo->ellipticity;
  default:
    return 1.5 * isothermal;
  }
}

// The form with these values along the halo's major and minor axes.
static void set_form(lens_constants_64 *c, double major, double minor) {
  c->m11 = major * c->cosine * c->cosine + minor * c->sine * c->sine;
  c->m22 = major * c->sine * c->sine + minor * c->cosine * c->cosine;
  c->m12 = (major - minor) * c->cosine * c->sine;
}

static void set_radius(__typeof__(((lens_constants_64 *)0)->core) *radius, double w, double q, double f,
                       double strength) {
  *radius = (__typeof__(*radius)){.w = w,
                                  .q2_w = q * q * w,
                                  .q2_w2 = fmax(q * q * w * w, LENS_TINY_64),
                                  .f2_w2 = f * f * w * w,
                                  .n_at_centre = fmax((1 + q) * (1 + q) * w * w, LENS_TINY_64),
                                  .psi_factor = strength * w};
}

static void set_ellipse(struct lens_term *term, const struct lens_halo *halo, double b0) {
  lens_constants_64 *c = &term->in_double;
  const bool has_cut = halo->profile == LENS_PROFILE_DPIE;
  double e = halo->ellipticity / (1 + sqrt(1 - halo->ellipticity * halo->ellipticity));
  if (has_cut ? e <= round_dpie_limit : e == 0)
    e = has_cut ? 0 : round_piemd_ellipticity;
  const double q = (1 - e) / (1 + e), f = 2 * sqrt(e) / (1 + e);
  const double strength = b0 * (1 - e) * (has_cut ? halo->cut / (halo->cut - halo->core) : 1);
  set_radius(&c->core, halo->core * (1 + e), q, f, strength);
  set_radius(&c->cut, has_cut ? halo->cut * (1 + e) : 0, q, f, strength);
  term->shape = !has_cut ? LENS_PIEMD : e > 0 ? LENS_DPIE : LENS_ROUND_DPIE;
  term->reach.q2 = c->q2 = q * q;
  term->reach.w2 = c->core.w * c->core.w;
  term->deflection_size = strength;
  c->rounding = strength / q;
  c->strength = e > 0 ? strength / 2 : strength;
  if (e == 0)
    return;
  c->f = f;
  c->alpha_cosine = strength / f * c->cosine;
  c->alpha_sine = strength / f * c->sine;
  c->gamma_cosine = strength / 2 * (c->cosine * c->cosine - c->sine * c->sine);
  c->gamma_sine = strength * c->cosine * c->sine;
}

static void set_elliptical_potential(struct lens_term *term, const struct lens_halo *halo, double b0) {
  lens_constants_64 *c = &term->in_double;
  const bool is_nfw = halo->profile == LENS_PROFILE_NFW;
  const double e = is_nfw ? halo->ellipticity : halo->profile == LENS_PROFILE_SIE ? halo->ellipticity / 3 : 0;
  const double unit = is_nfw ? 1 / (halo->core * halo->core) : b0 * b0, stretch = (1 + e) / (1 - e);
  set_form(c, (1 - e) * unit, (1 + e) * unit);
  term->shape = is_nfw ? LENS_NFW : LENS_ISOTHERMAL;
  term->reach.q2 = 1 / stretch;
  term->deflection_size = b0;
  c->strength = is_nfw ? b0 * halo->core : 1;
  c->rounding = (is_nfw ? 16 : 2) * c->strength * unit * stretch;
}

static void set_profile(struct lens_term *term, const struct lens_halo *halo, double b0) {
  lens_constants_64 *c = &term->in_double;
  if (halo->profile == LENS_PROFILE_DPIE || halo->profile == LENS_PROFILE_PIEMD) {
    set_ellipse(term, halo, b0);
  } else if (halo->profile == LENS_PROFILE_POINT_MASS) {
    term->shape = LENS_POINT_MASS;
    c->strength = b0;
    term->deflection_size = c->rounding = 2 * fabs(b0);
  } else if (halo->profile == LENS_PROFILE_SHEAR || halo->profile == LENS_PROFILE_SHEET) {
    term->shape = LENS_QUADRATIC;
    set_form(c, b0, halo->profile == LENS_PROFILE_SHEAR ? -b0 : b0);
    term->deflection_size = c->rounding = fabs(b0);
  } else {
    set_elliptical_potential(term, halo, b0);
  }
}

static void set_reach(struct lens_term *term) {
  struct lens_reach *reach = &term->reach;
  const double c2 = reach->cosine * reach->cosine, s2 = reach->sine * reach->sine, q2 = reach->q2;
  const double diagonal2 = 1 + 2 * fabs(reach->cosine * reach->sine);
  const double factor =
      term->shape == LENS_POINT_MASS ? 1.5 * LENS_FAR_FACTOR : LENS_FAR_FACTOR; // it is steeper
  reach->round_limit = lens_has_centre(term) ? factor * factor : 0;
  reach->elliptic_limit =
      reach->round_limit * fmax(fmax(q2 * c2 + s2, q2 * s2 + c2), (q2 * (2 - diagonal2) + diagonal2) / 2);
}

static void round_to_single(struct lens_term *term) {
  enum { NUMBERS = sizeof term->in_double / sizeof(double) };
  double exact[NUMBERS];
  float rounded[NUMBERS];
  memcpy(exact, &term->in_double, sizeof exact);
  for (int i = 0; i < NUMBERS; i++)
    rounded[i] = (float)exact[i];
  memcpy(&term->in_single, rounded, sizeof rounded);
  lens_constants_32 *c = &term->in_single;
  c->x_rest = (float)(term->in_double.x - (double)c->x);
  c->y_rest = (float)(term->in_double.y - (double)c->y);
  c->core.q2_w2 = fmaxf(c->core.q2_w2, LENS_TINY_32);
}

static struct lens_term make_term(const struct lens_halo *halo, const struct lens_cosmology *cosmology,
                                  double b0) {
  const double cosine = cos(halo->angle * M_PI / 180), sine = sin(halo->angle * M_PI / 180);
  struct lens_term term = {.in_double = {.x = halo->x, .y = halo->y, .cosine = cosine, .sine = sine},
                           .reach = {halo->x, halo->y, cosine, sine, .q2 = 1}};
  set_profile(&term, halo, b0);
  set_reach(&term);
  round_to_single(&term);
  lens_ratio_coefficients(cosmology, halo->z, &term.ratio_offset, &term.ratio_slope);
  return term;
}

struct entry {
  struct lens_term term;
  const struct lens_halo *halo;
};

// Cluster-sized halos are nearly always dPIEs, which come last.
static int in_summing_order(const void *first, const void *second) {
  const struct entry *a = first, *b = second;
  if (a->halo->z != b->halo->z)
    return a->halo->z < b->halo->z ? -1 : 1;
  if (a->term.shape != b->term.shape)
    return b->term.shape - a->term.shape;
  if (a->term.deflection_size != b->term.deflection_size)
    return a->term.deflection_size < b->term.deflection_size ? -1 : 1;
  return (a->halo > b->halo) - (a->halo < b->halo);
}

struct lens_terms lens_terms_for_source(struct fw_arena *arena, const struct lens_model *model,
                                        double z_source) {
  FW_LOCAL_ARENA(scratch);
  const struct lens_cosmology *cosmology = &model->setting.cosmology;
  struct entry *entries = FW_NEW(&scratch, struct entry, model->halo_count);
  int count = 0;
  for (const struct lens_halo *halo = model->halos; halo < model->halos + model->halo_count; halo++) {
    const double b0 = strength_of(halo, cosmology) * lens_ratio(cosmology, halo->z, z_source);
    if (b0 != 0)
      entries[count++] = (struct entry){make_term(halo, cosmology, b0), halo};
  }
  qsort(entries, (size_t)count, sizeof *entries, in_summing_order);
  struct lens_term *terms = FW_NEW(arena, struct lens_term, count);
  for (int i = count - 1; i >= 0; i--) {
    const bool is_last = i + 1 == count;
    terms[i] = entries[i].term;
    terms[i].run = is_last || terms[i + 1].shape != terms[i].shape ? 1 : terms[i + 1].run + 1;
    terms[i].ends_plane = is_last || entries[i + 1].halo->z != entries[i].halo->z;
  }
  return (struct lens_terms){terms, count};
}

bool lens_has_centre(const struct lens_term *term) {
  return term->shape != LENS_QUADRATIC;
}

bool lens_is_singular(const struct lens_term *term) {
  return lens_has_centre(term) && term->reach.w2 == 0;
}

// The factors count roundings: a term's own, the running sum's, which grow as a random walk, and those of the
// tree's interpolation. They are at least twice the largest that the random models of tests/unit/lens/ show.
double lens_hessian_rounding(struct lens_terms terms, bool is_tree) {
  return 0x1p-24 * (10 + sqrt(terms.count) / 8 + (is_tree ? 4 : 0));
}

double lens_deflection_rounding(struct lens_terms terms, const struct lens_grid *grid, bool is_tree) {
  const double clearance = LENS_PATCH_RADIUS * fmin(grid->dx, grid->dy);
  const double diagonal = hypot((double)grid->columns * grid->dx, (double)grid->rows * grid->dy);
  const double reach =
      diagonal + (is_tree ? (LENS_LEAF << LENS_MOST_LEVELS) / 2.0 * fmax(grid->dx, grid->dy) : 0);
  double sum = 0, own2 = 0;
  for (const struct lens_term *term = terms.terms; term < terms.terms + terms.count; term++) {
    double size = term->deflection_size;
    if (term->shape == LENS_QUADRATIC)
      size *= hypot(term->reach.x - grid->x0, term->reach.y - grid->y0) + reach;
    if (term->shape == LENS_POINT_MASS)
      size /= clearance;
    sum += size;
    own2 += pow(size * (20 / term->reach.q2 + (is_tree ? 8 : 0)), 2); // halos err independently
  }
  return 0x1p-24 * (sqrt(own2) + sqrt(terms.count) / 2 * sum);
}
