// The hopping term of the Wilson-Dirac operator, in the DeGrand-Rossi basis.
#pragma once

#include "lattice/spinors.h"

// The two upper spins of (1 +- gamma) psi, from which the lower ones follow.
struct half_spinor {
  complex_lanes at[2][3];
};

// An upper row of gamma_mu has one element: in this column, and i to this power.
FW_KERNEL_INLINE int gamma_column(int mu, int row) {
  return mu <= LATTICE_Y ? 3 - row : 2 + row;
}

FW_KERNEL_INLINE int gamma_power(int mu, int row) {
  return mu == LATTICE_X ? 1 : mu == LATTICE_Y ? 2 - 2 * row : mu == LATTICE_Z ? 1 + 2 * row : 0;
}

FW_KERNEL_INLINE complex_lanes times_power_of_i(complex_lanes z, int power) {
  const complex_lanes turned = power % 2 ? c_of(-z.im, z.re) : z;
  return power % 4 < 2 ? turned : c_negated(turned);
}

FW_KERNEL_INLINE void project(struct half_spinor *half, const struct spinor *psi, int mu, real sign) {
  FW_UNROLL
  for (int row = 0; row < 2; row++)
    FOR_3(c) {
      const complex_lanes lower =
          times_power_of_i(psi->at[3 * gamma_column(mu, row) + c], gamma_power(mu, row));
      half->at[row][c] = c_add_scaled(psi->at[3 * row + c], lanes_of(sign), lower);
    }
}

// The flux's phase on the x or y link that leads from the site, or for a negative `side` to it.
FW_KERNEL_INLINE complex_lanes flux_phase(const struct site *site, const double *phases, int mu, int side) {
  const int width = site->layout->size[LATTICE_X];
  const int_lanes entries =
      mu == LATTICE_Y ? global_coordinates(site, LATTICE_X) : width + global_coordinates(site, LATTICE_Y);
  complex_lanes phase;
  LATTICE_ACROSS_LANES
  for (int lane = 0; lane < FW_LANES; lane++) {
    LANE(phase.re, lane) = (real)phases[2 * LANE(entries, lane)];
    LANE(phase.im, lane) = (real)phases[2 * LANE(entries, lane) + 1];
  }
  return mu == LATTICE_Y
             ? phase
             : c_select(is_at(site, LATTICE_X, side > 0 ? width - 1 : 0), phase, c_constant(1, 0));
}

FW_KERNEL_INLINE real boundary_sign(const struct site *site, const struct lattice_quark_links *field, int mu,
                                    int side) {
  const int t = site->t + site->layout->origin[LATTICE_T],
            edge = side > 0 ? site->layout->size[LATTICE_T] - 1 : 0;
  return mu == LATTICE_T && field->is_antiperiodic && t == edge ? -1 : 1;
}

// Adds the hop from one side. H^+ differs from H by the sign of gamma, `orientation`, which the lower spins
// of `sum` still lack.
FW_KERNEL_INLINE void add_hop(struct spinor *sum, const struct site *site, const struct lattice_hop *with,
                              int mu, int side, real orientation, bool has_flux) {
  const struct place from = beside(site, mu, side), link_place = side > 0 ? here(site) : from;
  struct spinor spare;
  struct half_spinor half;
  project(&half, read_spinor(site, with->in, from, site->batch, site->member, &spare), mu,
          -side * orientation);
  if (has_flux && mu <= LATTICE_Y) {
    const complex_lanes phase = flux_phase(site, with->field.phases, mu, side);
    FOR_3(c) {
      half.at[0][c] = c_product(side > 0 ? phase : c_conj(phase), half.at[0][c]);
      half.at[1][c] = c_product(side > 0 ? phase : c_conj(phase), half.at[1][c]);
    }
  }
  struct matrix u;
  unfold_link(&u, site, with->field.links, link_cell(site, link_place, mu), link_place.patch);
  const lanes sign = lanes_of(boundary_sign(site, &with->field, mu, side));
  FOR_3(i) {
    FW_UNROLL
    for (int row = 0; row < 2; row++) {
      complex_lanes carried = c_product(side > 0 ? u.at[i][0] : c_conj(u.at[0][i]), half.at[row][0]);
      carried = c_add_product(carried, side > 0 ? u.at[i][1] : c_conj(u.at[1][i]), half.at[row][1]);
      carried = c_add_product(carried, side > 0 ? u.at[i][2] : c_conj(u.at[2][i]), half.at[row][2]);
      complex_lanes *upper = &sum->at[3 * row + i], *lower = &sum->at[3 * gamma_column(mu, row) + i];
      *upper = c_add_scaled(*upper, sign, carried);
      *lower = c_add_scaled(*lower, sign, times_power_of_i(carried, 5 + side - gamma_power(mu, row)));
    }
  }
}

FW_KERNEL_INLINE void hop_with(const struct site *site, const struct lattice_hop *with, bool has_flux,
                               lanes *sums) {
  const real orientation = with->is_adjoint ? -1 : 1, factor = (real)with->factor;
  struct spinor out, spare;
  FOR_SPINOR(k) out.at[k] = c_constant(-0.0, -0.0); // adding to this zero takes no instruction
  FW_UNROLL
  for (int mu = 0; mu < LATTICE_AXES; mu++) {
    add_hop(&out, site, with, mu, 1, orientation, has_flux);
    add_hop(&out, site, with, mu, -1, orientation, has_flux);
  }
  FOR_SPINOR(k) out.at[k] = c_scaled(lanes_of(k < 6 ? factor : factor * orientation), out.at[k]);
  if (FW_BITS == 64 && with->subtract) {
    const struct spinor *subtract = read_own(site, with->subtract, &spare);
    FOR_SPINOR(k) out.at[k] = c_sum(out.at[k], c_negated(subtract->at[k]));
  }
  if (with->add) {
    const struct spinor *add = read_own(site, with->add, &spare);
    FOR_SPINOR(k) out.at[k] = c_sum(out.at[k], add->at[k]);
    if (site->takes_sums)
      take_sums(site, &out, add, with->shadow, sums);
  } else if (site->takes_sums) {
    sums[LATTICE_OUT_OUT] = spinor_norm(&out);
  }
  write_spinor(site, with->out, &out);
}

// A GPU loads ahead only within straight code, so it has one copy of the hops with a flux and one without.
FW_KERNEL_INLINE void hop_at(const struct site *site, const struct lattice_hop *with, lanes *sums) {
  if (FW_LANES == 1 && !with->field.phases)
    hop_with(site, with, false, sums);
  else
    hop_with(site, with, with->field.phases != NULL, sums);
}
