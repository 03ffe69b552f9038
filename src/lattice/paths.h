// Products of links along paths: staples, plaquettes, the clover field, Wilson and Polyakov lines.
#pragma once

#include "lattice/su3.h"

// m becomes Omega m Omega in the lanes of `mask`, with Omega = diag(phase, conj phase, 1).
LATTICE_ROUTINE void twist_matrix(struct matrix *m, lane_mask mask, complex_lanes phase) {
  const complex_lanes first = c_select(mask, phase, c_constant(1, 0)), omega[2] = {first, c_conj(first)};
  FW_UNROLL
  for (int k = 0; k < 2; k++) {
    FOR_3(j) m->at[k][j] = c_product(omega[k], m->at[k][j]);
    FOR_3(i) m->at[i][k] = c_product(m->at[i][k], omega[k]);
  }
}

// The twist acts on a y link that is reached across the boundary in x. `twist` is NULL where there is none.
FW_KERNEL_INLINE void twist_crossing(struct matrix *m, const struct site *site,
                                     const struct lattice_complex *twist, int step, int link,
                                     bool is_adjoint) {
  if (twist && step == LATTICE_X && link == LATTICE_Y)
    twist_matrix(m, is_at(site, LATTICE_X, site->layout->size[LATTICE_X] - 1),
                 c_constant(twist->re, is_adjoint ? -twist->im : twist->im));
}

// U_nu(x + mu) U_mu(x + nu)^+ U_nu(x)^+
FW_KERNEL_INLINE void upper_staple(struct matrix *staple, const struct site *site, const void *links, int mu,
                                   int nu, const struct lattice_complex *twist) {
  struct matrix a, b, ab;
  read_link(&a, site, links, beside(site, mu, 1), nu);
  twist_crossing(&a, site, twist, mu, nu, false);
  read_adjoint(&b, site, links, beside(site, nu, 1), mu);
  twist_crossing(&b, site, twist, nu, mu, true);
  multiply_rows(&ab, &a, &b);
  read_adjoint(&a, site, links, here(site), nu);
  multiply_unitary(staple, &ab, &a);
}

// U_nu(x + mu - nu)^+ U_mu(x - nu)^+ U_nu(x - nu)
FW_KERNEL_INLINE void lower_staple(struct matrix *staple, const struct site *site, const void *links, int mu,
                                   int nu, const struct lattice_complex *twist) {
  const struct place below = beside(site, nu, -1);
  struct matrix a, b, ab;
  read_adjoint(&a, site, links, moved(site, below, mu, 1), nu);
  twist_crossing(&a, site, twist, mu, nu, true);
  read_adjoint(&b, site, links, below, mu);
  multiply_rows(&ab, &a, &b);
  read_link(&a, site, links, below, nu);
  multiply_unitary(staple, &ab, &a);
  if (twist && mu == LATTICE_Y && nu == LATTICE_X)
    twist_matrix(staple, is_at(site, LATTICE_X, 0), c_constant(twist->re, twist->im));
}

LATTICE_ROUTINE void sum_staples(struct matrix *sum, const struct site *site, const void *links, int mu,
                                 const struct lattice_complex *twist) {
  set_diagonal(sum, 0);
  FW_UNROLL_ON_GPU
  for (int other = 1; other < LATTICE_AXES; other++) {
    const int nu = (mu + other) % LATTICE_AXES;
    struct matrix staple;
    upper_staple(&staple, site, links, mu, nu, twist);
    add_matrix(sum, &staple);
    lower_staple(&staple, site, links, mu, nu, twist);
    add_matrix(sum, &staple);
  }
}

FW_KERNEL_INLINE void plaquettes_at(const struct site *site, const struct lattice_links *with, lanes *sums) {
  const struct lattice_complex *twist = with->twist.im == 0 && with->twist.re == 1 ? NULL : &with->twist;
  LANES_NO_UNROLL
  for (int mu = 0; mu < LATTICE_AXES; mu++) {
    struct matrix link, staple;
    read_link(&link, site, with->links, here(site), mu);
    sums[LATTICE_TRACE_SUM] += trace(&link).re;
    LANES_NO_UNROLL
    for (int nu = mu + 1; nu < LATTICE_AXES; nu++) {
      upper_staple(&staple, site, with->links, mu, nu, twist);
      const lanes plaquette = trace_of_product(&link, &staple);
      if (nu == LATTICE_T)
        sums[LATTICE_TEMPORAL_SUM] += plaquette;
      else
        sums[LATTICE_SPATIAL_SUM] += plaquette;
    }
  }
}

// The link that leads from one place to the next along mu, forward or back.
FW_KERNEL_INLINE void follow_link(struct matrix *u, const struct site *site, const void *links,
                                  struct place from, struct place to, int mu, int sign) {
  if (sign > 0)
    read_link(u, site, links, from, mu);
  else
    read_adjoint(u, site, links, to, mu);
}

// 4 F_mu_nu. Each leaf goes along a, then b, and back; the next is turned by a quarter.
LATTICE_ROUTINE void clover_field(struct algebra *field, const struct site *site, const void *links, int mu,
                                  int nu) {
  struct matrix leaves;
  set_diagonal(&leaves, 0);
  LANES_NO_UNROLL
  for (int leaf = 0; leaf < 4; leaf++) {
    const int a = leaf % 2 ? nu : mu, b = leaf % 2 ? mu : nu;
    const int a_sign = leaf < 2 ? 1 : -1, b_sign = leaf == 0 || leaf == 3 ? 1 : -1;
    const struct place first = beside(site, a, a_sign), far = moved(site, first, b, b_sign);
    const struct place last = beside(site, b, b_sign);
    struct matrix path, link, longer;
    follow_link(&path, site, links, here(site), first, a, a_sign);
    follow_link(&link, site, links, first, far, b, b_sign);
    multiply_rows(&longer, &path, &link);
    follow_link(&link, site, links, far, last, a, -a_sign);
    multiply_rows(&path, &longer, &link);
    follow_link(&link, site, links, last, here(site), b, -b_sign);
    multiply_unitary(&longer, &path, &link);
    add_matrix(&leaves, &longer);
  }
  *field = algebra_part(&leaves);
}

// Sums -tr F^2 over the planes, and -tr F F over the pairs of dual planes: xy zt, yz xt and zx yt.
FW_KERNEL_INLINE void clover_at(const struct site *site, const struct lattice_links *with, lanes *sums) {
  LANES_NO_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    struct algebra magnetic, electric;
    clover_field(&magnetic, site, with->links, (axis + 1) % 3, (axis + 2) % 3);
    clover_field(&electric, site, with->links, axis, LATTICE_T);
    sums[LATTICE_ENERGY_SUM] +=
        (algebra_product(&magnetic, &magnetic) + algebra_product(&electric, &electric)) * REAL(1.0 / 16);
    sums[LATTICE_CHARGE_SUM] += algebra_product(&magnetic, &electric) * REAL(1.0 / 16);
  }
}

// Multiplies `line`, or the unit matrix, by the links along t of this rank. Lines are kept for one slice, by
// the parity that their site has at t = 0.
FW_KERNEL_INLINE void polyakov_at(const struct site *site, const struct lattice_lines *with, lanes *sums) {
  const struct lattice_layout *layout = site->layout;
  const int stride = layout->stride[LATTICE_T],
            parity = (site->parity + site->t + layout->origin[LATTICE_T]) & 1;
  const struct cell cell = {(unsigned)((site->index + (parity - site->t) * stride) >> 1), LATTICE_LINK_REALS,
                            1, 0};
  struct matrix line, link, longer;
  set_diagonal(&line, 1);
  if (with->line)
    read_matrix(&line, site, with->line, cell, 0);
  struct place place = here(site);
  LANES_NO_UNROLL
  for (int t = 0; t < lattice_owned(layout, LATTICE_T); t++, place.index += stride, place.parity ^= 1) {
    read_link(&link, site, with->links, place, LATTICE_T);
    multiply_rows(&longer, &line, &link);
    FOR_3(j) {
      line.at[0][j] = longer.at[0][j];
      line.at[1][j] = longer.at[1][j];
    }
  }
  write_cell(with->out, cell, (const lanes *)&line);
  complete(&line);
  sums[0] = trace(&line).re;
  sums[1] = trace(&line).im;
}

FW_KERNEL_INLINE void prolong_at(const struct site *site, const struct lattice_lines *with, lanes *sums) {
  struct matrix link, line, longer;
  read_link(&link, site, with->links, here(site), with->mu);
  read_link(&line, site, with->line, beside(site, with->mu, 1), 0);
  multiply_rows(&longer, &link, &line);
  write_link(site, with->out, 0, &longer);
}

FW_KERNEL_INLINE void close_lines_at(const struct site *site, const struct lattice_lines *with, lanes *sums) {
  struct matrix line, back;
  read_link(&line, site, with->line, here(site), 0);
  read_adjoint(&back, site, with->other_line, here(site), 0);
  sums[0] = trace_of_product(&line, &back);
}
