// Starts, and local updates of a link in its three SU(2) subgroups.
#pragma once

#include "lattice/paths.h"
#include "lattice/random.h"

// The matrix [a, b; -conj b, conj a].
struct quaternion {
  complex_lanes a, b;
};

FW_KERNEL_INLINE struct quaternion quaternion_product(struct quaternion p, struct quaternion q) {
  const struct quaternion product = {c_add_product(c_product(p.a, q.a), c_negated(p.b), c_conj(q.b)),
                                     c_add_product(c_product(p.a, q.b), p.b, c_conj(q.a))};
  return product;
}

// A unit quaternion with this real part, and the rest in a direction that two uniform numbers give.
FW_KERNEL_INLINE struct quaternion random_rotation(lanes real_part, lanes radius, const lanes *uniform) {
  const lanes height = 2 * uniform[0] - 1;
  const struct quaternion q = {c_of(real_part, radius * height),
                               c_scaled(radius * safe_root(1 - height * height), random_phase(uniform[1]))};
  return q;
}

// The subgroups act on rows 01, 12 and 02.
FW_KERNEL_INLINE int upper_row(int subgroup) {
  return subgroup == 1;
}

FW_KERNEL_INLINE int lower_row(int subgroup) {
  return subgroup == 0 ? 1 : 2;
}

LATTICE_ROUTINE void rotate_rows(struct matrix *__restrict__ m, int subgroup, const struct quaternion *q) {
  FOR_3(j) {
    const complex_lanes upper = m->at[upper_row(subgroup)][j], lower = m->at[lower_row(subgroup)][j];
    m->at[upper_row(subgroup)][j] = c_add_product(c_product(q->a, upper), q->b, lower);
    m->at[lower_row(subgroup)][j] =
        c_add_product(c_product(c_conj(q->a), lower), c_negated(c_conj(q->b)), upper);
  }
}

// The rotation that makes Re tr w largest. `length` is twice the length of w's projection on the subgroup.
FW_KERNEL_INLINE struct quaternion aligning_rotation(const struct matrix *w, int subgroup, lanes *length) {
  const int i = upper_row(subgroup), j = lower_row(subgroup);
  const complex_lanes a = c_sum(c_conj(w->at[i][i]), w->at[j][j]);
  const complex_lanes b = c_sum(c_conj(w->at[j][i]), c_negated(w->at[i][j]));
  const lanes square = c_add_norm(c_add_norm(lanes_of(0), a), b), least = lanes_of(REAL(1e-24));
  const lanes inverse = lanes_rsqrt(lanes_max(square, least));
  *length = square * inverse;
  const struct quaternion q = {c_select(square > least, c_scaled(inverse, a), c_constant(1, 0)),
                               c_select(square > least, c_scaled(inverse, b), c_constant(0, 0))};
  return q;
}

// 1 - q0, where q0 has the density sqrt(1 - q0^2) exp(alpha q0), by Kennedy and Pendleton's method. That
// stalls as alpha goes to 0, so below 1 a uniform proposal is taken instead.
LATTICE_ROUTINE lanes roll_heatbath_depth(const struct roller *roller, int subgroup, lanes alpha) {
  const lane_mask is_weak = alpha < 1;
  const lanes inverse = lanes_inverse(lanes_max(alpha, lanes_of(1)));
  lanes depth = lanes_of(-1);
  for (int draw = 3 + subgroup; lanes_any(depth < 0); draw += 3) {
    lanes r[4];
    roll(roller, draw, r);
    const lanes first_log = logarithm(r[0]), cosine = random_phase(r[1]).re;
    const lanes strong = -(first_log + cosine * cosine * logarithm(r[2])) * inverse, weak = 2 * r[1];
    const lanes weak_bound = lanes_select(first_log > -alpha * weak, lanes_of(0), weak * (2 - weak));
    const lanes bound = lanes_select(is_weak, weak_bound, 1 - strong * REAL(0.5));
    const lanes proposed =
        lanes_select(r[3] * r[3] > bound, lanes_of(-1), lanes_select(is_weak, weak, strong));
    depth = lanes_select(depth < 0, proposed, depth);
  }
  return depth;
}

FW_KERNEL_INLINE struct quaternion heatbath_rotation(const struct roller *roller, int subgroup, lanes alpha) {
  const lanes depth = roll_heatbath_depth(roller, subgroup, alpha);
  lanes uniform[4];
  roll(roller, subgroup, uniform);
  return random_rotation(1 - depth, safe_root(depth * (2 - depth)), uniform);
}

FW_KERNEL_INLINE void update_subgroups(struct matrix *u, const struct matrix *staples,
                                       const struct roller *roller, real beta, bool is_heatbath) {
  struct matrix w;
  multiply(&w, u, staples);
  FW_UNROLL_ON_GPU
  for (int subgroup = 0; subgroup < 3; subgroup++) {
    lanes length;
    const struct quaternion aligning = aligning_rotation(&w, subgroup, &length);
    const struct quaternion rotation = quaternion_product(
        is_heatbath ? heatbath_rotation(roller, subgroup, length * (beta * REAL(1.0 / 3))) : aligning,
        aligning);
    rotate_rows(u, subgroup, &rotation);
    if (subgroup < 2)
      rotate_rows(&w, subgroup, &rotation);
  }
}

FW_KERNEL_INLINE void metropolis_hits(struct matrix *u, const struct matrix *staples,
                                      const struct roller *roller, const struct lattice_update *with) {
  const lanes epsilon = lanes_of((real)with->epsilon), real_part = safe_root(1 - epsilon * epsilon);
  lanes overlap = trace_of_product(u, staples);
  for (int hit = 0; hit < with->hits; hit++) {
    lanes r[8];
    roll(roller, 2 * hit, r);
    roll(roller, 2 * hit + 1, r + 4);
    struct matrix step, back, trial;
    set_diagonal(&step, 1);
    FW_UNROLL_ON_GPU
    for (int subgroup = 0; subgroup < 3; subgroup++) {
      const struct quaternion rotation = random_rotation(real_part, epsilon, r + 2 * subgroup);
      rotate_rows(&step, subgroup, &rotation);
    }
    set_adjoint(&back, &step);
    FOR_3(i) FOR_3(j) step.at[i][j] = c_select(r[6] < REAL(0.5), step.at[i][j], back.at[i][j]);
    multiply(&trial, &step, u);
    const lanes trial_overlap = trace_of_product(&trial, staples);
    const lane_mask is_accepted = logarithm(r[7]) < (real)(with->beta / 3) * (trial_overlap - overlap);
    overlap = lanes_select(is_accepted, trial_overlap, overlap);
    FOR_3(i) FOR_3(j) u->at[i][j] = c_select(is_accepted, trial.at[i][j], u->at[i][j]);
  }
}

FW_KERNEL_INLINE void update_link(const struct site *site, const struct lattice_update *with,
                                  enum lattice_sweep sweep, const struct lattice_complex *twist) {
  const struct lattice_dice dice = {with->seed, *with->number, LATTICE_FOR_UPDATE};
  const struct roller roller = roller_for(site, dice, with->mu);
  struct matrix u, staples;
  sum_staples(&staples, site, with->links, with->mu, twist);
  read_link(&u, site, with->links, here(site), with->mu);
  if (sweep == LATTICE_METROPOLIS)
    metropolis_hits(&u, &staples, &roller, with);
  else
    update_subgroups(&u, &staples, &roller, (real)with->beta, sweep == LATTICE_HEATBATH);
  write_unitary(site, with->links, with->mu, &u);
}

FW_KERNEL_INLINE void heatbath_at(const struct site *site, const struct lattice_update *with, lanes *sums) {
  update_link(site, with, LATTICE_HEATBATH, NULL);
}

FW_KERNEL_INLINE void overrelax_at(const struct site *site, const struct lattice_update *with, lanes *sums) {
  update_link(site, with, LATTICE_OVERRELAXATION, NULL);
}

FW_KERNEL_INLINE void update_at(const struct site *site, const struct lattice_update *with, lanes *sums) {
  update_link(site, with, with->sweep, &with->twist);
}

FW_KERNEL_INLINE void start_at(const struct site *site, const struct lattice_start *with, lanes *sums) {
  const int mu = site->member / 2;
  struct matrix u;
  set_diagonal(&u, 1);
  if (with->is_hot) {
    const struct roller roller = roller_for(site, with->dice, mu);
    FOR_3(j) {
      complex_lanes column[2];
      roll_gaussians(&roller, j, column);
      u.at[0][j] = column[0];
      u.at[1][j] = column[1];
    }
    orthonormalize_rows(&u);
    orthonormalize_rows(&u); // rows that were nearly parallel need a second round
  }
  write_link(site, with->links, mu, &u);
}

FW_KERNEL_INLINE void reunitarize_at(const struct site *site, const struct lattice_links *with, lanes *sums) {
  struct matrix u;
  read_link(&u, site, with->links, here(site), site->member / 2);
  write_unitary(site, with->links, site->member / 2, &u);
}

FW_KERNEL_INLINE void convert_at(const struct site *site, const struct lattice_conversion *with,
                                 lanes *sums) {
  const struct cell cell = link_cell(site, here(site), site->member / 2);
  lanes values[LATTICE_LINK_REALS];
  read_converted(site, with, site->member, cell, values);
  write_cell(with->out, cell, values);
}
