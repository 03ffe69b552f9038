// Links that move under a force: molecular dynamics and the Wilson flow.
#pragma once

#include "lattice/dirac.h"
#include "lattice/paths.h"
#include "lattice/random.h"

FW_KERNEL_INLINE struct cell momentum_cell(const struct site *site) {
  return cell_in_array(site, here(site), site->member, LATTICE_ALGEBRA_REALS);
}

FW_KERNEL_INLINE struct algebra read_momentum(const struct site *site, const void *momenta) {
  struct algebra spare;
  return *(const struct algebra *)read_cell(site, momenta, momentum_cell(site), 0, (lanes *)&spare);
}

// P = keep P + step TA(m).
FW_KERNEL_INLINE void push_momentum(const struct site *site, void *momenta, real keep, real step,
                                    const struct matrix *m) {
  const struct algebra force = algebra_part(m);
  struct algebra momentum = read_momentum(site, momenta);
  FW_UNROLL
  for (int k = 0; k < LATTICE_ALGEBRA_REALS; k++)
    ((lanes *)&momentum)[k] = keep * ((lanes *)&momentum)[k] + step * ((const lanes *)&force)[k];
  write_cell(momenta, momentum_cell(site), (const lanes *)&momentum);
}

// i p_a lambda_a / 2, with unit normal p_a.
FW_KERNEL_INLINE void draw_momenta_at(const struct site *site, const struct lattice_motion *with,
                                      lanes *sums) {
  const struct roller roller = roller_for(site, with->dice, site->member / 2);
  complex_lanes gaussians[4];
  roll_gaussians(&roller, 0, gaussians);
  roll_gaussians(&roller, 1, gaussians + 2);
  struct algebra momentum;
  FOR_3(k) momentum.above[k] = c_scaled(lanes_of(REAL(M_SQRT1_2)), gaussians[k]);
  const lanes third = gaussians[3].re * REAL(M_SQRT1_2), eighth = gaussians[3].im * REAL(0.40824829046386302);
  momentum.diagonal[0] = eighth + third;
  momentum.diagonal[1] = eighth - third;
  write_cell(with->momenta, momentum_cell(site), (const lanes *)&momentum);
}

FW_KERNEL_INLINE void kinetic_at(const struct site *site, const struct lattice_motion *with, lanes *sums) {
  const struct algebra momentum = read_momentum(site, with->momenta);
  sums[0] = algebra_product(&momentum, &momentum);
}

FW_KERNEL_INLINE void kick_at(const struct site *site, const struct lattice_motion *with, lanes *sums) {
  struct matrix staples, u, w;
  sum_staples(&staples, site, with->links, site->member / 2, NULL);
  read_link(&u, site, with->links, here(site), site->member / 2);
  multiply(&w, &u, &staples);
  push_momentum(site, with->momenta, (real)with->keep, (real)with->step, &w);
}

// A power series in a traceless anti-Hermitian X is a quadratic in it, since X^3 = p X + i q.
struct quadratic {
  complex_lanes of[3];
};

FW_KERNEL_INLINE struct quadratic times_x(struct quadratic f, lanes p, lanes q) {
  const struct quadratic product = {
      {c_of(-q * f.of[2].im, q * f.of[2].re), c_add_scaled(f.of[0], p, f.of[2]), f.of[1]}};
  return product;
}

enum { EXPONENTIAL_SQUARINGS = 4 };

// exp(16 X) - 1, good to rounding for |X| up to 1/2. Leaving out the 1 keeps small steps precise.
FW_KERNEL_INLINE struct quadratic exponential_less_one(lanes p, lanes q) {
  struct quadratic g = {{c_constant(0, 0), c_constant(0, 0), c_constant(0, 0)}};
  FW_UNROLL_ON_GPU
  for (int term = FW_BY_PRECISION(8, 14); term > 0; term--) {
    g.of[0].re += 1;
    g = times_x(g, p, q);
    FOR_3(k) g.of[k] = c_scaled(lanes_of(1 / (real)term), g.of[k]);
  }
  for (int squaring = 0; squaring < EXPONENTIAL_SQUARINGS; squaring++) {
    const struct quadratic once = times_x(g, p, q), twice = times_x(once, p, q), old = g;
    const complex_lanes constant = c_of(old.of[0].re + 2, old.of[0].im);
    FOR_3(k) {
      g.of[k] = c_add_product(c_product(constant, old.of[k]), old.of[1], once.of[k]);
      g.of[k] = c_add_product(g.of[k], old.of[2], twice.of[k]);
    }
  }
  return g;
}

FW_KERNEL_INLINE void drift_at(const struct site *site, const struct lattice_motion *with, lanes *sums) {
  const struct algebra momentum = read_momentum(site, with->momenta);
  struct matrix x, square, u, change;
  algebra_matrix(&x, &momentum, (real)(with->step / (1 << EXPONENTIAL_SQUARINGS)));
  multiply(&square, &x, &x);
  complex_lanes cube_trace = c_constant(0, 0);
  FOR_3(i) FOR_3(j) cube_trace = c_add_product(cube_trace, square.at[i][j], x.at[j][i]);
  const struct quadratic g =
      exponential_less_one(trace(&square).re * REAL(0.5), cube_trace.im * REAL(1.0 / 3));
  FOR_3(i) {
    FOR_3(j) x.at[i][j] = c_add_product(c_product(g.of[1], x.at[i][j]), g.of[2], square.at[i][j]);
    x.at[i][i] = c_sum(x.at[i][i], g.of[0]);
  }
  read_link(&u, site, with->links, here(site), site->member / 2);
  multiply_rows(&change, &x, &u);
  FOR_3(j) {
    u.at[0][j] = c_sum(u.at[0][j], change.at[0][j]);
    u.at[1][j] = c_sum(u.at[1][j], change.at[1][j]);
  }
  write_unitary(site, with->links, site->member / 2, &u);
}

// project() along a direction that is not known to the compiler.
LATTICE_ROUTINE void read_projected(struct half_spinor *half, const struct site *site, const void *field,
                                    struct place place, int mu, real sign) {
  struct spinor spare;
  const struct spinor *spinor = read_spinor(site, field, place, 1, 0, &spare);
  FW_UNROLL
  for (int axis = 0; axis < LATTICE_AXES; axis++)
    if (axis == mu)
      project(half, spinor->at, lanes_of(0), axis, sign);
}

// TA of the outer products (1 - gamma) V X(x + mu) Y(x)^+ and (1 + gamma) V Y(x + mu) X(x)^+, summed over
// spin.
FW_KERNEL_INLINE void quark_force_at(const struct site *site, const struct lattice_quark_force *with,
                                     lanes *sums) {
  const int mu = site->member / 2;
  struct matrix outer, link, w;
  set_diagonal(&outer, 0);
  LANES_NO_UNROLL
  for (int term = 0; term < 2; term++) {
    const real sign = term ? 1 : -1;
    struct half_spinor ahead, own;
    read_projected(&ahead, site, (term ? with->y : with->x)[1 - site->parity], beside(site, mu, 1), mu, sign);
    read_projected(&own, site, (term ? with->x : with->y)[site->parity], here(site), mu, sign);
    FOR_3(i) FOR_3(j) {
      outer.at[i][j] = c_add_product(outer.at[i][j], ahead.at[0][i], c_conj(own.at[0][j]));
      outer.at[i][j] = c_add_product(outer.at[i][j], ahead.at[1][i], c_conj(own.at[1][j]));
    }
  }
  read_link(&link, site, with->field.links, here(site), mu);
  if (with->field.phases && mu <= LATTICE_Y) {
    const complex_lanes phase = flux_phase(site, with->field.phases, mu, 1);
    FOR_3(i) FOR_3(j) link.at[i][j] = c_product(phase, link.at[i][j]);
  }
  multiply(&w, &link, &outer);
  push_momentum(site, with->momenta, 1, (real)with->step * boundary_sign(site, &with->field, mu, 1), &w);
}
