// The scalar recurrences of the Krylov solvers, which run on the device. A member that has reached its target
// gets coefficients of zero, and so stands still while the rest of its batch goes on.
#pragma once

#include "lattice/kernels.h"

FW_INLINE struct lattice_complex scalar_of(double re, double im) {
  const struct lattice_complex z = {re, im};
  return z;
}

FW_INLINE struct lattice_complex scalar_at(const double *sums, int index) {
  return scalar_of(sums[index], sums[index + 1]);
}

FW_INLINE struct lattice_complex scalar_product(struct lattice_complex a, struct lattice_complex b) {
  return scalar_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

// A breakdown gives zero, and the host then sees no progress.
FW_INLINE struct lattice_complex scalar_ratio(struct lattice_complex a, struct lattice_complex b) {
  const double norm = b.re * b.re + b.im * b.im, inverse = norm > 0 ? 1 / norm : 0;
  return scalar_product(a, scalar_of(b.re * inverse, -b.im * inverse));
}

// With t = M s, the sums of s and t give the next residual's norm and its product with the shadow in advance.
FW_INLINE void bicgstab_beta(struct lattice_scalars *s, const double *sums) {
  const struct lattice_complex t_s = scalar_at(sums, LATTICE_OUT_ADD);
  s->omega = scalar_ratio(t_s, scalar_of(sums[LATTICE_OUT_OUT], 0));
  const struct lattice_complex removed = scalar_product(s->omega, scalar_at(sums, LATTICE_SHADOW_OUT));
  const struct lattice_complex rho =
      scalar_of(sums[LATTICE_SHADOW_ADD] - removed.re, sums[LATTICE_SHADOW_ADD + 1] - removed.im);
  s->beta = scalar_product(scalar_ratio(rho, s->rho), scalar_ratio(s->alpha, s->omega));
  s->rho = rho;
  s->residual = sums[LATTICE_ADD_ADD] - (s->omega.re * t_s.re + s->omega.im * t_s.im);
}

// CG works on the normal equations, but keeps the residual r of M x = b; its rho is |M^+ r|^2.
FW_INLINE void take_scalar_step(struct lattice_scalars *s, const double *sums, enum lattice_step step) {
  const struct lattice_complex zero = {0, 0}, norm = {sums[LATTICE_OUT_OUT], 0};
  if (step == LATTICE_BICGSTAB_RESIDUAL)
    s->rho = scalar_at(sums, LATTICE_SHADOW_OUT);
  if (step == LATTICE_BICGSTAB_RESIDUAL || step == LATTICE_CG_RESIDUAL) {
    s->residual = norm.re;
  } else if (!(s->residual > s->target)) {
    s->alpha = s->beta = s->omega = zero;
  } else if (step == LATTICE_BICGSTAB_ALPHA) {
    s->alpha = scalar_ratio(s->rho, scalar_at(sums, LATTICE_SHADOW_OUT));
  } else if (step == LATTICE_BICGSTAB_BETA) {
    bicgstab_beta(s, sums);
  } else if (step == LATTICE_CG_ALPHA) {
    s->alpha = scalar_ratio(s->rho, norm);
  } else {
    s->beta = scalar_ratio(norm, s->rho);
    s->rho = norm;
    s->residual = sums[LATTICE_ADD_ADD];
  }
}
