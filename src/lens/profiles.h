// The mass profiles. Each adds its halo's fields at the offset (dx, dy) from its centre to a running sum.
// `wants` is a constant wherever these are inlined, so what is not wanted costs nothing.
#pragma once

#include "core/lanes_ratios.h"
#include "lens/kernels.h"

typedef FW_BY_PRECISION(lens_constants_32, lens_constants_64) lens_constants;
#define LENS_IN_REALS FW_BY_PRECISION(in_single, in_double)

struct lens_sum {
  lanes field[LENS_FIELDS];
};

FW_KERNEL_INLINE bool lens_has_field(int wants, int field) {
  if (field == LENS_TERM_SIZES && FW_BITS == 32)
    return wants & LENS_HESSIAN;
  return (wants & lens_quantity_wants(field)) == lens_quantity_wants(field);
}

#define LENS_TINY FW_BY_PRECISION(LENS_TINY_32, LENS_TINY_64)

// The Hessian has no value at a singular centre. It is enough to mark kappa: see lens_quantity.
FW_KERNEL_INLINE lanes lens_unless_singular(lanes distance2, lanes value) {
  return lanes_select(distance2 > LENS_TINY, value, lanes_of(REAL(NAN)));
}

FW_KERNEL_INLINE void lens_add_term_size(struct lens_sum *sum, lanes size) {
  if (FW_BITS == 32)
    sum->field[LENS_TERM_SIZES] += size;
}

// The pseudo-isothermal ellipse of Kassiola and Kovner (1993), in a real form that has no 0/0 at the foci.
// With `has_cut` it is the dPIE: that ellipse less another, whose inverse tangents are merged into the
// first's.
FW_KERNEL_INLINE void lens_add_ellipse(const lens_constants *c, lanes dx, lanes dy, int wants, bool has_cut,
                                       struct lens_sum *sum) {
  const lanes x = c->cosine * dx + c->sine * dy, y = c->cosine * dy - c->sine * dx;
  const lanes fx = c->f * x, fy = c->f * y, fx2 = fx * fx, y2 = y * y;
  const lanes ellipse = c->q2 * x * x + y2;
  const lanes core_p2 = ellipse + c->core.q2_w2, cut_p2 = ellipse + c->cut.q2_w2;
  const lanes per_core_p = lanes_rsqrt(core_p2), per_cut_p = has_cut ? lanes_rsqrt(cut_p2) : lanes_of(0);
  const lanes core_a = core_p2 * per_core_p + c->core.w, cut_a = cut_p2 * per_cut_p + c->cut.w;
  const lanes core_n = core_a * core_a + fx2, cut_n = cut_a * cut_a + fx2;

  if (wants & LENS_DEFLECTION) {
    const lanes core_b = core_p2 * per_core_p + c->core.q2_w, cut_b = cut_p2 * per_cut_p + c->cut.q2_w;
    const lanes along = has_cut ? lanes_atan_ratio(fx * (cut_a - core_a), core_a * cut_a + fx2)
                                : lanes_atan_ratio(fx, core_a);
    const lanes across =
        has_cut ? lanes_half_log1p_ratio((fy + fy) * (cut_b - core_b), (core_b - fy) * (cut_b + fy))
                : lanes_half_log1p_ratio(fy + fy, core_b - fy);
    const lanes alpha_x = c->alpha_cosine * along - c->alpha_sine * across;
    const lanes alpha_y = c->alpha_sine * along + c->alpha_cosine * across;
    sum->field[LENS_ALPHA_X] += alpha_x;
    sum->field[LENS_ALPHA_Y] += alpha_y;
    if (wants & LENS_POTENTIAL) {
      lanes psi = dx * alpha_x + dy * alpha_y;
      if (c->core.w > 0)
        psi -= c->core.psi_factor * lanes_half_log_ratio(core_n, lanes_of(c->core.n_at_centre));
      if (has_cut)
        psi += c->cut.psi_factor * lanes_half_log_ratio(cut_n, lanes_of(c->cut.n_at_centre));
      sum->field[LENS_PSI] += psi;
    }
  }
  if (wants & LENS_HESSIAN) {
    const lanes trace = per_core_p - per_cut_p;
    const bool shares_division = has_cut && FW_BITS == 64; // in single precision the product may underflow
    const lanes per_n = lanes_inverse(shares_division ? core_n * cut_n : core_n);
    const lanes core_scale = (shares_division ? per_core_p * cut_n : per_core_p) * per_n;
    const lanes cut_scale = shares_division ? per_cut_p * core_n * per_n
                            : has_cut       ? per_cut_p * lanes_inverse(cut_n)
                                            : lanes_of(0);
    const lanes scale = core_scale - cut_scale;
    const lanes stretch = (y2 - x * x) * scale - c->core.f2_w2 * core_scale + c->cut.f2_w2 * cut_scale;
    const lanes skew = REAL(-2) * x * y * scale;
    sum->field[LENS_KAPPA] +=
        c->strength * (c->core.q2_w2 > LENS_TINY ? trace : lens_unless_singular(core_p2, trace));
    sum->field[LENS_GAMMA1] = sum->field[LENS_GAMMA1] + c->gamma_cosine * stretch - c->gamma_sine * skew;
    sum->field[LENS_GAMMA2] = sum->field[LENS_GAMMA2] + c->gamma_sine * stretch + c->gamma_cosine * skew;
    lens_add_term_size(sum, c->rounding * per_core_p);
  }
}

// A potential that is a function of u^2 = d.M d, at g = M d.
struct lens_form {
  lanes gx, gy, u2;
  real m11, m12, m22;
};

FW_KERNEL_INLINE struct lens_form lens_elliptic_form(const lens_constants *c, lanes dx, lanes dy) {
  const lanes gx = c->m11 * dx + c->m12 * dy, gy = c->m12 * dx + c->m22 * dy;
  const struct lens_form form = {gx, gy, dx * gx + (dy * gy + LENS_TINY), c->m11, c->m12, c->m22};
  return form;
}

FW_KERNEL_INLINE struct lens_form lens_round_form(lanes dx, lanes dy, real at_centre) {
  const struct lens_form form = {dx, dy, dy * dy + (dx * dx + at_centre), 1, 0, 1};
  return form;
}

// The gradient is slope g, and the Hessian slope M + bend g g^T.
FW_KERNEL_INLINE void lens_add_form(struct lens_form form, lanes slope, lanes bend, lanes psi, lanes size,
                                    int wants, struct lens_sum *sum) {
  if (wants & LENS_DEFLECTION) {
    sum->field[LENS_ALPHA_X] += slope * form.gx;
    sum->field[LENS_ALPHA_Y] += slope * form.gy;
  }
  if (wants & LENS_POTENTIAL)
    sum->field[LENS_PSI] += psi;
  if (wants & LENS_HESSIAN) {
    const lanes half_bend = REAL(0.5) * bend, gx2 = form.gx * form.gx, gy2 = form.gy * form.gy;
    sum->field[LENS_KAPPA] += slope * (REAL(0.5) * (form.m11 + form.m22)) + half_bend * (gx2 + gy2);
    sum->field[LENS_GAMMA1] += slope * (REAL(0.5) * (form.m11 - form.m22)) + half_bend * (gx2 - gy2);
    sum->field[LENS_GAMMA2] += slope * form.m12 + bend * form.gx * form.gy;
    lens_add_term_size(sum, size);
  }
}

FW_KERNEL_INLINE void lens_add_round_dpie(const lens_constants *c, lanes dx, lanes dy, int wants,
                                          struct lens_sum *sum) {
  const struct lens_form form = lens_round_form(dx, dy, 0);
  const lanes core_p2 = form.u2 + c->core.q2_w2, cut_p2 = form.u2 + c->cut.q2_w2;
  const lanes per_core_p = lanes_rsqrt(core_p2), per_cut_p = lanes_rsqrt(cut_p2);
  const lanes core_a = core_p2 * per_core_p + c->core.w, cut_a = cut_p2 * per_cut_p + c->cut.w;
  const lanes per_core_a = lanes_inverse(core_a), per_cut_a = lanes_inverse(cut_a);
  const lanes slope = c->strength * (per_core_a - per_cut_a);
  const lanes bend = c->strength * (per_cut_p * per_cut_a * per_cut_a - per_core_p * per_core_a * per_core_a);
  lanes psi = slope * form.u2;
  if (wants & LENS_POTENTIAL) {
    if (c->core.w > 0)
      psi -= c->core.psi_factor * lanes_half_log_ratio(core_a * core_a, lanes_of(c->core.n_at_centre));
    psi += c->cut.psi_factor * lanes_half_log_ratio(cut_a * cut_a, lanes_of(c->cut.n_at_centre));
  }
  lens_add_form(form, slope, lens_unless_singular(core_p2, bend), psi, c->rounding * per_core_p, wants, sum);
}

// psi = u, with the strength folded into M.
FW_KERNEL_INLINE void lens_add_isothermal(const lens_constants *c, lanes dx, lanes dy, int wants,
                                          struct lens_sum *sum) {
  const struct lens_form form = lens_elliptic_form(c, dx, dy);
  const lanes slope = lanes_rsqrt(form.u2);
  lens_add_form(form, slope, lens_unless_singular(form.u2, -slope * slope * slope), slope * form.u2,
                c->rounding * slope, wants, sum);
}

FW_KERNEL_INLINE void lens_add_point_mass(const lens_constants *c, lanes dx, lanes dy, int wants,
                                          struct lens_sum *sum) {
  const struct lens_form form = lens_round_form(dx, dy, LENS_TINY);
  const lanes per_u2 = lanes_inverse(form.u2), slope = c->strength * per_u2;
  const lanes psi = c->strength * lens_unless_singular(form.u2, lanes_half_log_ratio(form.u2, lanes_of(1)));
  lens_add_form(form, slope, lens_unless_singular(form.u2, REAL(-2) * slope * per_u2), psi,
                c->rounding * per_u2, wants, sum);
}

FW_KERNEL_INLINE void lens_add_quadratic(const lens_constants *c, lanes dx, lanes dy, int wants,
                                         struct lens_sum *sum) {
  const struct lens_form form = lens_elliptic_form(c, dx, dy);
  lens_add_form(form, lanes_of(1), lanes_of(0), REAL(0.5) * form.u2, lanes_of(c->rounding), wants, sum);
}

// NFW with an elliptical potential; M is scaled so that u is X, the radius in scale radii.
FW_KERNEL_INLINE void lens_add_nfw(const lens_constants *c, lanes dx, lanes dy, int wants,
                                   struct lens_sum *sum) {
  const struct lens_form form = lens_elliptic_form(c, dx, dy);
  const lanes one = lanes_of(1), per_x = lanes_rsqrt(form.u2), x = form.u2 * per_x, d = form.u2 - 1;
  const lane_mask is_inside = d < 0, is_near_one = lanes_abs(d) < REAL(0.1);
  const lanes per_s = lanes_rsqrt(lanes_abs(d) + LENS_TINY), s = lanes_abs(d) * per_s;
  // acosh(1/X) inside, acos(1/X) outside.
  const lanes angle =
      lanes_select(is_inside, 2 * lanes_half_log1p_ratio(s + lanes_abs(d) * lanes_inverse(1 + x), x),
                   lanes_atan_ratio(s, one));
  // G = (1 - F)/d, where F = angle/s, cancels near X = 1.
  const lanes small_d = lanes_select(is_near_one, d, lanes_of(0));
  lanes series = lanes_of(0);
  FW_UNROLL
  for (int k = FW_BY_PRECISION(7, 15); k >= 0; k--)
    series = REAL(1.0 / (2 * k + 3)) - small_d * series;
  const lanes f = lanes_select(is_near_one, 1 - d * series, angle * per_s);
  const lanes g = lanes_select(is_near_one, series, (1 - f) * lanes_select(is_inside, -per_s, per_s) * per_s);
  // Inside, ln(X/2) + F cancels at small X; with m = 1 - s it equals F m + ln(1 - m/2), which does not.
  const lanes m = form.u2 * lanes_inverse(1 + s);
  const lanes logarithm = 2 * lanes_half_log1p_ratio(lanes_select(is_inside, -m, x - 2), lanes_of(2));
  const lanes mass = logarithm + f * lanes_select(is_inside, m, one);
  const lanes psi =
      lanes_select(is_inside, logarithm * (logarithm - 2 * angle), logarithm * logarithm + angle * angle);
  const lanes per_x2 = per_x * per_x, mean_density = mass * per_x2;
  lens_add_form(form, c->strength * mean_density,
                lens_unless_singular(form.u2, c->strength * (g - 2 * mean_density) * per_x2),
                REAL(0.5) * c->strength * psi, c->rounding * mean_density, wants, sum);
}

// Expands ADD(function) with the function of the term's shape. ADD holds the back end's loop over
// positions, so that the choice is made once for all of them.
#define LENS_BY_SHAPE(shape, ADD)                                                                            \
  switch (shape) {                                                                                           \
  case LENS_DPIE:                                                                                            \
    ADD(lens_add_dpie) break;                                                                                \
  case LENS_ROUND_DPIE:                                                                                      \
    ADD(lens_add_round_dpie) break;                                                                          \
  case LENS_ISOTHERMAL:                                                                                      \
    ADD(lens_add_isothermal) break;                                                                          \
  case LENS_PIEMD:                                                                                           \
    ADD(lens_add_piemd) break;                                                                               \
  case LENS_NFW:                                                                                             \
    ADD(lens_add_nfw) break;                                                                                 \
  case LENS_POINT_MASS:                                                                                      \
    ADD(lens_add_point_mass) break;                                                                          \
  default:                                                                                                   \
    ADD(lens_add_quadratic) break;                                                                           \
  }

FW_KERNEL_INLINE void lens_add_dpie(const lens_constants *c, lanes dx, lanes dy, int wants,
                                    struct lens_sum *sum) {
  lens_add_ellipse(c, dx, dy, wants, true, sum);
}

FW_KERNEL_INLINE void lens_add_piemd(const lens_constants *c, lanes dx, lanes dy, int wants,
                                     struct lens_sum *sum) {
  lens_add_ellipse(c, dx, dy, wants, false, sum);
}
