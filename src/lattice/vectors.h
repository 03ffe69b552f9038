// Sources, and the vector updates of the Krylov solvers.
#pragma once

#include "lattice/random.h"
#include "lattice/spinors.h"

FW_KERNEL_INLINE void fill_at(const struct site *site, const struct lattice_fill *with, lanes *sums) {
  const int number = with->first + site->member;
  const struct roller roller = roller_for(site, with->dice, number);
  const lane_mask is_origin = LANES_CONVERT(roller.in_plane, lanes) + (real)roller.plane == 0;
  const lanes zero = lanes_of(0), entry = lanes_of(REAL(M_SQRT1_2));
  struct spinor out;
  LANES_NO_UNROLL
  for (int k = 0; k < 12; k += 2) {
    complex_lanes *pair = &out.at[k];
    if (with->source == LATTICE_POINT) {
      pair[0] = c_of(lanes_select(is_origin, lanes_of(k == number), zero), zero);
      pair[1] = c_of(lanes_select(is_origin, lanes_of(k + 1 == number), zero), zero);
      continue;
    }
    roll_gaussians(&roller, k, pair);
    for (int i = 0; with->source == LATTICE_Z4_NOISE && i < 2; i++)
      pair[i] =
          c_of(lanes_select(pair[i].re < 0, -entry, entry), lanes_select(pair[i].im < 0, -entry, entry));
  }
  write_spinor(site, with->out, &out);
}

FW_KERNEL_INLINE void combine_at(const struct site *site, const struct lattice_combination *with,
                                 lanes *sums) {
  struct spinor out, in_spare, add_spare;
  const struct spinor *in = read_own(site, with->in, &in_spare), *add = read_own(site, with->add, &add_spare);
  FOR_SPINOR(k) {
    out.at[k] = c_add_scaled(c_scaled(lanes_of((real)with->in_factor), in->at[k]),
                             lanes_of((real)with->add_factor), add->at[k]);
  }
  take_sums(site, &out, add, NULL, sums);
  if (with->out)
    write_spinor(site, with->out, &out);
}

FW_KERNEL_INLINE struct cell unpacked_cell(const struct site *site) {
  return spinor_cell(here(site), LATTICE_SPINOR_REALS, site->batch, site->member);
}

FW_KERNEL_INLINE void narrow_at(const struct site *site, const struct lattice_conversion *with, lanes *sums) {
  struct spinor out;
  read_converted(site, with, 0, unpacked_cell(site), (lanes *)&out);
  take_sums(site, &out, NULL, with->shadow, sums);
  write_spinor(site, with->out, &out);
}

FW_KERNEL_INLINE void add_correction_at(const struct site *site, const struct lattice_conversion *with,
                                        lanes *sums) {
  struct spinor out, spare;
  read_converted(site, with, 0, unpacked_cell(site), (lanes *)&out);
  const struct spinor *old = read_own(site, with->out, &spare);
  FOR_SPINOR(k) out.at[k] = c_sum(out.at[k], old->at[k]);
  write_spinor(site, with->out, &out);
}

FW_KERNEL_INLINE complex_lanes c_from(struct lattice_complex z) {
  return c_constant(z.re, z.im);
}

FW_KERNEL_INLINE void descend_at(const struct site *site, const struct lattice_vectors *with, lanes *sums) {
  const complex_lanes alpha = c_from(with->scalars[site->member].alpha);
  struct spinor out, r_spare, v_spare;
  const struct spinor *r = read_own(site, with->r, &r_spare), *v = read_own(site, with->v, &v_spare);
  FOR_SPINOR(k) out.at[k] = c_add_product(r->at[k], c_negated(alpha), v->at[k]);
  write_spinor(site, with->r, &out);
}

// BiCGStab: x += alpha p + omega r, r -= omega t, p = r + beta (p - omega v). CG: omega = 0, and p = t + beta
// p.
FW_KERNEL_INLINE void advance_at(const struct site *site, const struct lattice_vectors *with, lanes *sums) {
  const struct lattice_scalars *scalars = &with->scalars[site->member];
  const complex_lanes alpha = c_from(scalars->alpha), beta = c_from(scalars->beta),
                      omega = c_from(scalars->omega);
  struct spinor x, next_r, next_p, spares[4];
  const struct spinor *old_x =
      (const struct spinor *)read_cell(site, with->x, unpacked_cell(site), 0, (lanes *)&x);
  const struct spinor *p = read_own(site, with->p, &spares[0]), *t = read_own(site, with->t, &spares[1]);
  FOR_SPINOR(k) x.at[k] = c_add_product(old_x->at[k], alpha, p->at[k]);
  if (with->is_cg) {
    FOR_SPINOR(k) next_p.at[k] = c_add_product(t->at[k], beta, p->at[k]);
  } else {
    const struct spinor *r = read_own(site, with->r, &spares[2]), *v = read_own(site, with->v, &spares[3]);
    FOR_SPINOR(k) {
      x.at[k] = c_add_product(x.at[k], omega, r->at[k]);
      next_r.at[k] = c_add_product(r->at[k], c_negated(omega), t->at[k]);
      next_p.at[k] = c_add_product(next_r.at[k], beta, c_add_product(p->at[k], c_negated(omega), v->at[k]));
    }
    write_spinor(site, with->r, &next_r);
  }
  write_cell(with->x, unpacked_cell(site), (const lanes *)&x);
  write_spinor(site, with->p, &next_p);
}
