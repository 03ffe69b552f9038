// The potential of a unit mass, and the force and jerk that follow from it. With d from a body to a source,
// the acceleration is mass * strength * d. Sums of these are still to be multiplied by their gains.
#pragma once

#include "core/lanes_exp.h"
#include "nbody/inverse_powers.h"
#include "nbody/kernels.h"
#include "nbody/vectors.h"

// Added to every r^2, so that a body's pair with itself, or with padding, gives 0 and not 0 * inf.
#define NBODY_FLOOR FW_BY_PRECISION(0x1p-64f, 0x1p-400)

// Each has loops of its own.
enum nbody_form { NBODY_NEWTON, NBODY_NEGEXP, NBODY_NEWTON_DIFFERENCE, NBODY_NEGEXP_DIFFERENCE };

#define NBODY_EITHER_(condition, first, second, ...)                                                         \
  do {                                                                                                       \
    if (condition) {                                                                                         \
      const enum nbody_form FORM = first;                                                                    \
      __VA_ARGS__;                                                                                           \
    } else {                                                                                                 \
      const enum nbody_form FORM = second;                                                                   \
      __VA_ARGS__;                                                                                           \
    }                                                                                                        \
  } while (0)

// These run a statement in which FORM is a constant: for potentials and jerks, and for forces. Differences
// are taken in double precision only.
#define NBODY_BY_LAW(law, ...)                                                                               \
  NBODY_EITHER_((law).inverse_length == 0, NBODY_NEWTON, NBODY_NEGEXP, __VA_ARGS__)
#if FW_BITS == 64
#define NBODY_BY_FORCE(law, ...)                                                                             \
  do {                                                                                                       \
    if ((law).difference == 0)                                                                               \
      NBODY_BY_LAW(law, __VA_ARGS__);                                                                        \
    else                                                                                                     \
      NBODY_EITHER_((law).inverse_length == 0, NBODY_NEWTON_DIFFERENCE, NBODY_NEGEXP_DIFFERENCE,             \
                    __VA_ARGS__);                                                                            \
  } while (0)
#else
#define NBODY_BY_FORCE NBODY_BY_LAW
#endif

// A law, ready for a loop in which `form` is a constant.
struct nbody_force {
  enum nbody_form form;
  real offset; // of r^2
  real rate;   // the inverse length, times the root's gain
  real half_width_squared, sinh_excess, cosh_excess;
};

FW_INLINE struct nbody_force nbody_force_of(struct nbody_law law, enum nbody_form form) {
  const struct nbody_force force = {form,
                                    (real)law.softening_squared + NBODY_FLOOR,
                                    (real)(law.inverse_length * NBODY_ROOT_GAIN),
                                    (real)(law.difference * law.difference),
                                    (real)law.sinh_excess,
                                    (real)law.cosh_excess};
  return force;
}

// Under negexp, at s = r / length.
struct nbody_screening {
  lanes s, decay;    // e^-s
  lanes depth, pull; // over Newton's: 1 - e^-s, and 1 - e^-s (1 + s)
};

// `y` is nbody_inverse_root(q). With e^-s = power e^t and t = whole - s, nothing cancels at small s, where
// the power is 1 and `whole` is 0.
FW_KERNEL_INLINE struct nbody_screening nbody_screening_at(struct nbody_force force, lanes q, lanes y) {
  const lanes s = lanes_min(q * force.rate * y, lanes_of(2 * NBODY_FADED));
  lanes twos;
  const lanes power = lanes_power_near_exp(-s, &twos), whole = twos * -REAL(M_LN2), t = whole - s;
  const lanes excess = t * lanes_exp_tail(t), rest = t + t * excess;
  const struct nbody_screening screening = {s, power + power * rest, (1 - power) - power * rest,
                                            (1 - power) - power * (whole + t * (s * excess + (s + excess)))};
  return screening;
}

// Minus the potential; its gain is the root's.
FW_KERNEL_INLINE lanes nbody_depth(struct nbody_force force, struct nbody_vector d) {
  const lanes q = nbody_square_plus(d, force.offset), y = nbody_inverse_root(q);
  return force.form == NBODY_NEWTON ? y : y * nbody_screening_at(force, q, y).depth;
}

// The next two are [potential(r + h) - potential(r - h)] / 2hr, rearranged so that nothing cancels however
// small h is. Within 2h they take h = 0, which gives the gradient.

// With a and b the softened distances at the two ends, it is 2 / (ab (a + b)).
FW_KERNEL_INLINE lanes nbody_newton_difference(struct nbody_force force, struct nbody_vector d) {
  const lanes r2 = nbody_square_plus(d, 0);
  const lanes h2 =
      lanes_select(r2 > 4 * force.half_width_squared, lanes_of(force.half_width_squared), lanes_of(0));
  const lanes mean = r2 + force.offset + h2, product = mean * mean - 4 * r2 * h2; // of a^2 and b^2
  const lanes y = nbody_inverse_root(product);
  return y * nbody_inverse_root(mean + REAL(NBODY_ROOT_GAIN) * product * y);
}

// With a = h / length, it is [1 - e^-s (cosh a + s sinh(a) / a)] / (r (r^2 - h^2)).
FW_KERNEL_INLINE lanes nbody_negexp_difference(struct nbody_force force, struct nbody_vector d) {
  const lanes q = nbody_square_plus(d, force.offset), y = nbody_inverse_root(q);
  const struct nbody_screening screening = nbody_screening_at(force, q, y);
  const lane_mask is_far = q > 4 * force.half_width_squared;
  const lanes far_pull =
      screening.pull - screening.decay * (force.cosh_excess + screening.s * force.sinh_excess);
  return lanes_select(is_far, far_pull, screening.pull) *
         (y * lanes_inverse(lanes_select(is_far, q - force.half_width_squared, q)));
}

FW_KERNEL_INLINE lanes nbody_strength(struct nbody_force force, struct nbody_vector d) {
  if (force.form == NBODY_NEWTON_DIFFERENCE)
    return nbody_newton_difference(force, d);
  if (force.form == NBODY_NEGEXP_DIFFERENCE)
    return nbody_negexp_difference(force, d);
  const lanes q = nbody_square_plus(d, force.offset);
  if (force.form == NBODY_NEWTON)
    return nbody_inverse_cube(q);
  const lanes y = nbody_inverse_root(q);
  return y * y * y * nbody_screening_at(force, q, y).pull;
}

#define NBODY_MOTION_GAIN (NBODY_ROOT_GAIN * NBODY_ROOT_GAIN * NBODY_ROOT_GAIN)

FW_KERNEL_INLINE double nbody_strength_gain(enum nbody_form form) {
  return form == NBODY_NEWTON              ? NBODY_CUBE_GAIN
         : form == NBODY_NEGEXP            ? NBODY_MOTION_GAIN
         : form == NBODY_NEWTON_DIFFERENCE ? M_SQRT2 * NBODY_ROOT_GAIN * NBODY_ROOT_GAIN
                                           : NBODY_ROOT_GAIN;
}

FW_KERNEL_INLINE void nbody_pull(struct nbody_force force, struct nbody_vector target,
                                 struct nbody_point source, struct nbody_vector *on_target) {
  const struct nbody_vector d = nbody_minus(source.position, target);
  *on_target = nbody_add_scaled(*on_target, source.mass * nbody_strength(force, d), d);
}

// Each product shares a factor with the one before, which spares a GPU's register banks.
FW_KERNEL_INLINE void nbody_pull_both(struct nbody_vector d, lanes strength, lanes target_mass,
                                      lanes source_mass, struct nbody_vector *on_target,
                                      struct nbody_vector *on_source) {
  const lanes pull = source_mass * strength, reaction = target_mass * strength;
  *on_target = nbody_add_scaled(*on_target, pull, d);
  on_source->z -= reaction * d.z;
  on_source->y -= reaction * d.y;
  on_source->x -= reaction * d.x;
}

// Its gain is NBODY_MOTION_GAIN.
FW_KERNEL_INLINE void nbody_pull_with_jerk(struct nbody_force force, struct nbody_motion target,
                                           struct nbody_point source, struct nbody_vector source_velocity,
                                           struct nbody_motion *sum) {
  const struct nbody_vector d = nbody_minus(source.position, target.value);
  const struct nbody_vector u = nbody_minus(source_velocity, target.rate);
  const lanes q = nbody_square_plus(d, force.offset), y = nbody_inverse_root(q), y2 = y * y;
  const lanes widening = (d.x * u.x + d.y * u.y + d.z * u.z) * y2; // the rate of ln r, over the next
  const real squared_gain = (real)(NBODY_ROOT_GAIN * NBODY_ROOT_GAIN);
  const lanes weight = source.mass * y * y2;
  if (force.form == NBODY_NEWTON) {
    sum->value = nbody_add_scaled(sum->value, weight, d);
    sum->rate = nbody_add_scaled(sum->rate, weight, nbody_add_scaled(u, -3 * squared_gain * widening, d));
    return;
  }
  const struct nbody_screening screening = nbody_screening_at(force, q, y);
  const lanes bend = screening.s * screening.s * screening.decay - 3 * screening.pull;
  sum->value = nbody_add_scaled(sum->value, weight * screening.pull, d);
  sum->rate = nbody_add_scaled(sum->rate, weight * screening.pull, u);
  sum->rate = nbody_add_scaled(sum->rate, weight * squared_gain * widening * bend, d);
}

// What a survey has found, with one more source.
FW_KERNEL_INLINE lanes nbody_survey_pair(enum nbody_survey kind, struct nbody_force force, lanes found,
                                         struct nbody_point target, struct nbody_point source,
                                         struct nbody_vector relative_velocity) {
  const struct nbody_vector d = nbody_minus(source.position, target.position);
  if (kind == NBODY_POTENTIAL)
    return found + REAL(-NBODY_ROOT_GAIN) * source.mass * nbody_depth(force, d);
  const lanes y = lanes_rsqrt(nbody_square_plus(d, kind == NBODY_HASTE ? force.offset : NBODY_FLOOR));
  const lanes value =
      kind == NBODY_HASTE
          ? (nbody_square_plus(relative_velocity, 0) + (target.mass + source.mass) * y) * y * y
          : y;
  return lanes_select((source.mass > 0) & (value > found), value, found);
}
