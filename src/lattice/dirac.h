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

// a + sign b, of reals that are each too large by `zero`. Taking it off once saves a third of the work.
FW_KERNEL_INLINE lanes raised_sum(lanes a, real sign, lanes b, lanes zero) {
  return a - (sign > 0 ? zero + zero : lanes_of(0)) + sign * b;
}

// `psi` and `zero` are as from read_raised.
FW_KERNEL_INLINE void project(struct half_spinor *half, const complex_lanes *psi, lanes zero, int mu,
                              real sign) {
  FW_UNROLL
  for (int row = 0; row < 2; row++)
    FOR_3(c) {
      const int power = gamma_power(mu, row);
      const complex_lanes upper = psi[3 * row + c], lower = psi[3 * gamma_column(mu, row) + c];
      half->at[row][c] =
          c_of(raised_sum(upper.re, power == 0 || power == 3 ? sign : -sign, power % 2 ? lower.im : lower.re,
                          zero),
               raised_sum(upper.im, power < 2 ? sign : -sign, power % 2 ? lower.re : lower.im, zero));
    }
}

FW_KERNEL_INLINE const complex_lanes *read_input(const struct site *site, const struct lattice_hop *with,
                                                 struct place place, struct spinor *spare, lanes *zero) {
  const struct cell cell = spinor_cell(place, SPINOR_STORED_REALS, site->batch, site->member);
  *zero = lanes_of(0);
  // A CPU has too few registers to gain by carrying the zero along.
  return FW_LANES == 1 ? read_raised(site, with->in, cell, place.patch, 12, spare->at, zero)
                       : read_numbers(site, with->in, cell, place.patch, 12, spare->at);
}

// Whether the neighbour to one side is another rank's.
FW_KERNEL_INLINE bool is_on_face(const struct site *site, int mu, int side) {
  return mu >= LATTICE_Z && site->layout->ghosts[mu] &&
         (mu == LATTICE_Z ? site->z : site->t) == (side > 0 ? site->layout->stored[mu] - 2 : 1);
}

FW_KERNEL_INLINE struct cell face_cell(const struct site *site, int mu, int side, bool is_received) {
  const struct lattice_layout *layout = site->layout;
  const int plane =
      lattice_face_start(layout, mu, side, is_received) +
      (mu == LATTICE_Z ? site->t - layout->ghosts[LATTICE_T] : site->z - layout->ghosts[LATTICE_Z]);
  const struct place place = {site->x + site->y * layout->stride[LATTICE_Y] +
                              plane * layout->stride[LATTICE_Z]};
  return spinor_cell(place, HALF_SPINOR_STORED_REALS, site->batch, site->member);
}

FW_KERNEL_INLINE void project_faces_at(const struct site *site, const struct lattice_hop *with, lanes *sums) {
  struct spinor spare;
  lanes zero;
  const complex_lanes *psi = read_input(site, with, here(site), &spare, &zero);
  FW_UNROLL
  for (int mu = LATTICE_Z; mu <= LATTICE_T; mu++)
    for (int side = -1; side <= 1; side += 2)
      if (is_on_face(site, mu, side)) {
        struct half_spinor half;
        project(&half, psi, zero, mu, (real)(with->is_adjoint ? -side : side));
        write_numbers(with->faces, face_cell(site, mu, side, false), 6, (const complex_lanes *)&half);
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

// What the compiler may know of a hop. H^+ differs from H by the sign of gamma, `orientation`.
struct hop_kind {
  real orientation;
  bool has_packed_links, has_flux, has_faces;
};

// That of the boundary, and in time that of spinors which are kept multiplied by a power of field->rise.
FW_KERNEL_INLINE real hop_factor(const struct site *site, const struct lattice_quark_links *field, int mu,
                                 int side, real orientation) {
  const int t = site->t + site->layout->origin[LATTICE_T], middle = site->layout->size[LATTICE_T] / 2;
  const bool is_from_farther = side > 0 ? t < middle : t == 0 || t > middle;
  const real weight = (real)(is_from_farther == (orientation > 0) ? field->fall : field->rise);
  return mu == LATTICE_T ? weight * boundary_sign(site, field, mu, side) : 1;
}

FW_KERNEL_INLINE void read_half(struct half_spinor *half, const struct site *site,
                                const struct lattice_hop *with, int mu, int side, struct hop_kind kind) {
  struct spinor spare;
  if (kind.has_faces && is_on_face(site, mu, side)) {
    const complex_lanes *received =
        read_numbers(site, with->faces, face_cell(site, mu, side, true), 0, 6, spare.at);
    FOR_3(c) {
      half->at[0][c] = received[c];
      half->at[1][c] = received[3 + c];
    }
  } else {
    lanes zero;
    const complex_lanes *psi = read_input(site, with, beside(site, mu, side), &spare, &zero);
    project(half, psi, zero, mu, -side * kind.orientation);
  }
}

FW_KERNEL_INLINE void read_hop_link(struct matrix *u, const struct site *site, const struct lattice_hop *with,
                                    struct place place, int mu, struct hop_kind kind) {
#ifdef LATTICE_PACKED
  if (kind.has_packed_links)
    read_packed_link(u, site, with->packed_links, place, mu);
  else
#endif
    unfold_link(u, site, with->field.links, link_cell(site, place, mu), place.patch);
}

// Adds the hop from one side. The lower spins of `sum` still lack the orientation.
FW_KERNEL_INLINE void add_hop(struct spinor *sum, const struct site *site, const struct lattice_hop *with,
                              int mu, int side, struct hop_kind kind) {
  const struct place link_place = side > 0 ? here(site) : beside(site, mu, side);
  struct half_spinor half;
  read_half(&half, site, with, mu, side, kind);
  if (kind.has_flux && mu <= LATTICE_Y) {
    const complex_lanes phase = flux_phase(site, with->field.phases, mu, side);
    FOR_3(c) {
      half.at[0][c] = c_product(side > 0 ? phase : c_conj(phase), half.at[0][c]);
      half.at[1][c] = c_product(side > 0 ? phase : c_conj(phase), half.at[1][c]);
    }
  }
  struct matrix u;
  read_hop_link(&u, site, with, link_place, mu, kind);
  const lanes factor = lanes_of(hop_factor(site, &with->field, mu, side, kind.orientation));
  FOR_3(i) {
    FW_UNROLL
    for (int row = 0; row < 2; row++) {
      complex_lanes carried = c_product(side > 0 ? u.at[i][0] : c_conj(u.at[0][i]), half.at[row][0]);
      carried = c_add_product(carried, side > 0 ? u.at[i][1] : c_conj(u.at[1][i]), half.at[row][1]);
      carried = c_add_product(carried, side > 0 ? u.at[i][2] : c_conj(u.at[2][i]), half.at[row][2]);
      complex_lanes *upper = &sum->at[3 * row + i], *lower = &sum->at[3 * gamma_column(mu, row) + i];
      *upper = c_add_scaled(*upper, factor, carried);
      *lower = c_add_scaled(*lower, factor, times_power_of_i(carried, 5 + side - gamma_power(mu, row)));
    }
  }
}

FW_KERNEL_INLINE void hop_with(const struct site *site, const struct lattice_hop *with, struct hop_kind kind,
                               lanes *sums) {
  const real factor = (real)with->factor;
  struct spinor out, spare;
  FOR_SPINOR(k) out.at[k] = c_constant(-0.0, -0.0); // adding to this zero takes no instruction
  FW_UNROLL
  for (int mu = 0; mu < LATTICE_AXES; mu++) {
    add_hop(&out, site, with, mu, 1, kind);
    add_hop(&out, site, with, mu, -1, kind);
  }
  FOR_SPINOR(k) out.at[k] = c_scaled(lanes_of(k < 6 ? factor : factor * kind.orientation), out.at[k]);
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

FW_KERNEL_INLINE struct hop_kind kind_of(const struct lattice_hop *with, bool has_faces) {
  const struct hop_kind kind = {with->is_adjoint ? REAL(-1) : REAL(1),
                                (int)SPINOR_STORED_REALS < LATTICE_SPINOR_REALS && with->packed_links,
                                with->field.phases != NULL, has_faces};
  return kind;
}

// A GPU loads ahead only within straight code, so it has a copy of the hops for each kind without a flux.
FW_KERNEL_INLINE void hop_at(const struct site *site, const struct lattice_hop *with, lanes *sums) {
  const struct hop_kind kind = kind_of(with, false);
  const struct hop_kind plain[2][2] = {{{1, false}, {-1, false}}, {{1, true}, {-1, true}}};
  if (FW_LANES > 1 || kind.has_flux)
    hop_with(site, with, kind, sums);
  else if (kind.has_packed_links && with->is_adjoint)
    hop_with(site, with, plain[1][1], sums);
  else if (kind.has_packed_links)
    hop_with(site, with, plain[1][0], sums);
  else if (with->is_adjoint)
    hop_with(site, with, plain[0][1], sums);
  else
    hop_with(site, with, plain[0][0], sums);
}

FW_KERNEL_INLINE void rim_hop_at(const struct site *site, const struct lattice_hop *with, lanes *sums) {
  hop_with(site, with, kind_of(with, true), sums);
}
