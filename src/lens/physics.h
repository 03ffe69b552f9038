// From positions to sums over halos, and from sums to the quantities that are written.
#pragma once

#include "core/lanes_stream.h"
#include "lens/profiles.h"

#define LENS_EACH_WANTS FW_BY_PRECISION(LENS_EACH_SINGLE_WANTS, LENS_EACH_DOUBLE_WANTS)

// In single precision a coordinate keeps what rounding took from it, so that its offset from a centre is
// right to a rounding of the offset, however far both are from the origin.
struct lens_coordinate {
  lanes value, rest;
};

FW_KERNEL_INLINE struct lens_coordinate lens_coordinate_of(double_lanes exact) {
  const lanes value = LANES_CONVERT(exact, lanes);
  const struct lens_coordinate coordinate = {
      value, LANES_CONVERT(exact - LANES_CONVERT(value, double_lanes), lanes)};
  return coordinate;
}

FW_KERNEL_INLINE lanes lens_offset(struct lens_coordinate from, real centre, real centre_rest) {
  return FW_BITS == 64 ? from.value - centre : (from.value - centre) + (from.rest - centre_rest);
}

// Adds a term at `count` positions.
FW_KERNEL_INLINE void lens_add_term(const struct lens_term *term, const struct lens_coordinate *x,
                                    const struct lens_coordinate *y, int count, int wants,
                                    struct lens_sum *sums) {
  const lens_constants *c = &term->LENS_IN_REALS;
#define LENS_ADD_(add)                                                                                       \
  for (int i = 0; i < count; i++)                                                                            \
    add(c, lens_offset(x[i], c->x, c->x_rest), lens_offset(y[i], c->y, c->y_rest), wants, &sums[i]);
  LENS_BY_SHAPE(term->shape, LENS_ADD_)
#undef LENS_ADD_
}

// Dls/Ds of a term for sources of their own redshifts. A nearness of -infinity stands for Dls/Ds = 1.
FW_KERNEL_INLINE lanes lens_distance_ratio(double offset, double slope, lanes nearness) {
  const lanes ratio = (real)offset - (real)slope * nearness;
  // The margin keeps a source in the lens's own plane unlensed, whatever the rounding.
  return lanes_select(nearness == -REAL(INFINITY), lanes_of(1),
                      lanes_select(ratio < REAL(1e-12), lanes_of(0), ratio));
}

FW_KERNEL_INLINE lanes lens_term_ratio(const struct lens_term *term, lanes nearness) {
  return lens_distance_ratio(term->ratio_offset, term->ratio_slope, nearness);
}

// Moves one lens plane's sum, scaled, into the total. A plane behind the source adds nothing, not even at a
// singular centre.
FW_KERNEL_INLINE void lens_move_plane(struct lens_sum *plane, lanes ratio, struct lens_sum *total) {
  FW_UNROLL
  for (int field = 0; field < LENS_FIELDS; field++) {
    total->field[field] += lanes_select(ratio == 0, ratio, ratio * plane->field[field]);
    plane->field[field] = lanes_of(0);
  }
}

FW_KERNEL_INLINE lanes lens_determinant(const struct lens_sum *sum) {
  const lanes *field = sum->field, focus = 1 - field[LENS_KAPPA];
  return focus * focus - field[LENS_GAMMA1] * field[LENS_GAMMA1] - field[LENS_GAMMA2] * field[LENS_GAMMA2];
}

// Whether rounding may have put mu off by more than the tolerance. With each entry of A = 1 - Hessian off by
// at most e, det A is off by at most d = (|A11| + |A22| + 2 |A12|) e + 2 e^2, and mu by the fraction d/(|det
// A| - d).
FW_KERNEL_INLINE lane_mask lens_is_suspect(const struct lens_sum *sum, const struct lens_screen *screen) {
  const lanes *field = sum->field, focus = 1 - field[LENS_KAPPA];
  // The constant is for the rounding of the determinant itself.
  const lanes e = (real)screen->error_per_size * field[LENS_TERM_SIZES] + REAL(0x1p-22);
  const lanes entries = lanes_abs(focus - field[LENS_GAMMA1]) + lanes_abs(focus + field[LENS_GAMMA1]) +
                        2 * lanes_abs(field[LENS_GAMMA2]);
  const lanes d = (entries + 2 * e) * e;
  return (d < (real)screen->tolerance * (lanes_abs(lens_determinant(sum)) - d)) == 0; // true for NaN too
}

// `per_ratio` is Ds/Dls where the outputs' factors leave that out, else 1.
FW_KERNEL_INLINE lanes lens_quantity(int quantity, const struct lens_sum *sum,
                                     const struct lens_outputs *outputs, lanes per_ratio) {
  const lanes *field = sum->field;
  const lanes nan_if_singular = field[LENS_KAPPA] * 0;
  switch (quantity) {
  case LENS_GAMMA1:
  case LENS_GAMMA2:
    return field[quantity] + nan_if_singular;
  case LENS_MU:
    return 1 / lens_determinant(sum);
  case LENS_ABS_MU:
    return 1 / lanes_abs(lens_determinant(sum));
  case LENS_MAGNITUDES:
    return REAL(-5 / M_LN10) *
               lanes_half_log_ratio(lanes_abs(lens_determinant(sum)) + LENS_TINY, lanes_of(1)) +
           nan_if_singular;
  case LENS_ABS_GAMMA:
    return lanes_sqrt(field[LENS_GAMMA1] * field[LENS_GAMMA1] + field[LENS_GAMMA2] * field[LENS_GAMMA2]) +
           nan_if_singular;
  case LENS_TIME:
    return (real)outputs->time_factor * per_ratio *
           (REAL(0.5) *
                (field[LENS_ALPHA_X] * field[LENS_ALPHA_X] + field[LENS_ALPHA_Y] * field[LENS_ALPHA_Y]) -
            field[LENS_PSI]);
  case LENS_MASS:
    return (real)outputs->mass_factor * per_ratio * field[LENS_KAPPA];
  default:
    return field[quantity];
  }
}

// Writes the first `count` lanes of every wanted quantity, from element `index` on.
FW_KERNEL_INLINE void lens_store(const struct lens_sum *sum, const struct lens_outputs *outputs,
                                 lanes per_ratio, int wants, int64_t index, int count) {
  FW_UNROLL
  for (int quantity = 0; quantity < LENS_QUANTITIES; quantity++) {
    if ((wants & lens_quantity_wants(quantity)) != lens_quantity_wants(quantity) || !outputs->to[quantity])
      continue;
    const lanes value = lens_quantity(quantity, sum, outputs, per_ratio);
    if (FW_BITS == 32 && outputs->are_floats)
      lanes_stream_floats((float *)outputs->to[quantity] + index, value, count);
    else
      lanes_stream_doubles((double *)outputs->to[quantity] + index, value, count);
  }
}
