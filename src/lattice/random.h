// Random numbers for a site.
#pragma once

#include "core/lanes_ratios.h"
#include "lattice/dice.h"
#include "lattice/su3.h"

struct roller {
  struct lattice_dice dice;
  int_lanes in_plane;
  uint32_t plane, branch;
};

FW_KERNEL_INLINE struct roller roller_for(const struct site *site, struct lattice_dice dice, int branch) {
  const int_lanes in_plane = global_coordinates(site, LATTICE_X) +
                             site->layout->size[LATTICE_X] * global_coordinates(site, LATTICE_Y);
  const struct roller roller = {dice, in_plane, (uint32_t)global_plane(site), (uint32_t)branch};
  return roller;
}

// Four numbers that are uniform in (0, 1].
LATTICE_ROUTINE void roll(const struct roller *roller, int draw, lanes *__restrict__ uniform) {
  int32_t in_plane[FW_LANES], bits[4][FW_LANES];
  memcpy(in_plane, &roller->in_plane, sizeof in_plane);
  LATTICE_ACROSS_LANES
  for (int lane = 0; lane < FW_LANES; lane++) {
    const philox4x32_ctr_t words = lattice_random_bits(roller->dice, (uint32_t)in_plane[lane], roller->plane,
                                                       roller->branch, (uint32_t)draw);
    FW_UNROLL
    for (int k = 0; k < 4; k++)
      bits[k][lane] = (int32_t)(words.v[k] >> 1);
  }
  FW_UNROLL
  for (int k = 0; k < 4; k++) {
    int_lanes integers;
    memcpy(&integers, bits[k], sizeof integers);
    uniform[k] = LANES_CONVERT(integers, lanes) * REAL(0x1p-31) + REAL(0x1p-32);
  }
}

FW_KERNEL_INLINE lanes logarithm(lanes value) {
  return 2 * lanes_half_log_ratio(value, lanes_of(1));
}

// The square root of a number that rounding may have left at or below 0.
FW_KERNEL_INLINE lanes safe_root(lanes value) {
  return lanes_normal_sqrt(lanes_max(value, lanes_of(REAL(1e-30))));
}

// exp(2 pi i (uniform - 1/2)), as the square of the Taylor series of half that angle.
FW_KERNEL_INLINE complex_lanes random_phase(lanes uniform) {
  const lanes angle = (uniform - REAL(0.5)) * REAL(M_PI), square = angle * angle;
  lanes cosine = lanes_of(1), sine = cosine;
  FW_UNROLL
  for (int k = FW_BY_PRECISION(6, 10); k > 0; k--) {
    cosine = 1 - square * REAL(1.0 / (2 * k * (2 * k - 1))) * cosine;
    sine = 1 - square * REAL(1.0 / (2 * k * (2 * k + 1))) * sine;
  }
  const complex_lanes half = c_of(cosine, angle * sine);
  return c_product(half, half);
}

// Two complex Gaussians whose mean square modulus is 1.
LATTICE_ROUTINE void roll_gaussians(const struct roller *roller, int draw, complex_lanes *gaussians) {
  lanes uniform[4];
  roll(roller, draw, uniform);
  FW_UNROLL
  for (int k = 0; k < 2; k++)
    gaussians[k] = c_scaled(safe_root(-logarithm(uniform[2 * k])), random_phase(uniform[2 * k + 1]));
}
