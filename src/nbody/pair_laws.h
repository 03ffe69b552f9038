// The potential of a unit mass, and the force and jerk that follow from it. With d from a body to a source,
// the acceleration is mass * strength * d.
#pragma once

#include "core/lanes_exp.h"
#include "nbody/kernels.h"

// Added to every r^2, so that a body's pair with itself, or with padding, gives 0 and not 0 * inf.
#define NBODY_FLOOR FW_BY_PRECISION(0x1p-64f, 0x1p-400)

#ifdef __CUDACC__
#define NBODY_OUT_OF_LINE static __device__ __noinline__ __attribute__((unused))
#else
#define NBODY_OUT_OF_LINE static __attribute__((noinline, unused))
#endif

struct nbody_vector {
  lanes x, y, z;
};

FW_KERNEL_INLINE struct nbody_vector nbody_vector_of(real x, real y, real z) {
  const struct nbody_vector vector = {lanes_of(x), lanes_of(y), lanes_of(z)};
  return vector;
}

// From three rows of an array: of one body in all lanes, or of a body in each.
FW_KERNEL_INLINE struct nbody_vector nbody_spread(const real *from) {
  return nbody_vector_of(from[0], from[NBODY_GROUP], from[2 * NBODY_GROUP]);
}

FW_KERNEL_INLINE struct nbody_vector nbody_load(const real *from) {
  const struct nbody_vector vector = {lanes_load(from), lanes_load(from + NBODY_GROUP),
                                      lanes_load(from + 2 * NBODY_GROUP)};
  return vector;
}

FW_KERNEL_INLINE void nbody_store(real *to, struct nbody_vector vector) {
  lanes_store(to, vector.x, FW_LANES);
  lanes_store(to + NBODY_GROUP, vector.y, FW_LANES);
  lanes_store(to + 2 * NBODY_GROUP, vector.z, FW_LANES);
}

FW_KERNEL_INLINE struct nbody_vector nbody_minus(struct nbody_vector a, struct nbody_vector b) {
  const struct nbody_vector difference = {a.x - b.x, a.y - b.y, a.z - b.z};
  return difference;
}

FW_KERNEL_INLINE struct nbody_vector nbody_add_scaled(struct nbody_vector sum, lanes weight,
                                                      struct nbody_vector term) {
  const struct nbody_vector result = {sum.x + weight * term.x, sum.y + weight * term.y,
                                      sum.z + weight * term.z};
  return result;
}

FW_KERNEL_INLINE lanes nbody_square_plus(struct nbody_vector d, real offset) {
  return offset + d.x * d.x + d.y * d.y + d.z * d.z;
}

// (e^x - 1 - x) / x^2 for |x| <= 1/2.
FW_KERNEL_INLINE lanes nbody_exp_tail(lanes x) {
  enum { LAST = FW_BY_PRECISION(9, 16) };
  double coefficient = 1 / FW_BY_PRECISION(362880.0, 20922789888000.0); // 1 / LAST!
  lanes sum = lanes_of((real)coefficient);
  FW_UNROLL
  for (int power = LAST; power > 2; power--) {
    coefficient *= power;
    sum = sum * x + (real)coefficient;
  }
  return sum;
}

// `bend` is r times the strength's derivative.
struct nbody_field {
  lanes potential, strength, bend;
};

NBODY_OUT_OF_LINE struct nbody_field nbody_negexp_field(real inverse_length, lanes r_squared) {
  const lanes y = lanes_rsqrt(r_squared);
  const lanes s = lanes_min(r_squared * y * inverse_length, lanes_of(60)), decay = lanes_exp(-s);
  // 1 - e^-s (1 + s), which cancels at small s.
  const lanes share = lanes_select(s < REAL(0.5), decay * s * s * nbody_exp_tail(s), 1 - decay * (1 + s));
  const struct nbody_field field = {-(share + s * decay) * y, share * y * y * y,
                                    (s * s * decay - 3 * share) * y * y * y};
  return field;
}

FW_KERNEL_INLINE lanes nbody_potential(struct nbody_law law, lanes r_squared) {
  if (law.inverse_length != 0)
    return nbody_negexp_field((real)law.inverse_length, r_squared).potential;
  return -lanes_rsqrt(r_squared + (real)law.softening_squared);
}

// Under any law.
NBODY_OUT_OF_LINE lanes nbody_any_strength(struct nbody_law law, lanes r_squared) {
  const lanes y = lanes_rsqrt(r_squared + (real)law.softening_squared);
  const lanes gradient =
      law.inverse_length != 0 ? nbody_negexp_field((real)law.inverse_length, r_squared).strength : y * y * y;
  if (law.difference == 0)
    return gradient;
  const real h = (real)law.difference;
  const lanes r = lanes_sqrt(r_squared);
  const lanes rise = nbody_potential(law, (r + h) * (r + h)) - nbody_potential(law, (r - h) * (r - h));
  return lanes_select(r > 2 * h, rise / (2 * h * r), gradient);
}

// Terms of (1 - e)^(-3/2), e being the residual of the hardware's estimate, that the precision needs.
#define NBODY_CUBE_TERMS ((FW_MANTISSA_BITS + FW_ESTIMATE_BITS - 1) / FW_ESTIMATE_BITS)

// q^(-3/2) / nbody_gain. Leaving the series' highest coefficient to the end, and shifting e so that the next
// one vanishes, saves an operation in every pair.
FW_KERNEL_INLINE lanes nbody_inverse_cube(lanes q) {
  if (FW_ESTIMATE_BITS == FW_BITS) // the hardware has no estimate
    return 1 / (q * lanes_sqrt(q));
  const lanes y = lanes_estimate_rsqrt(q), y2 = y * y, y3 = y2 * y;
  if (NBODY_CUBE_TERMS == 1)
    return y3;
  if (NBODY_CUBE_TERMS == 2)
    return y3 * (REAL(5.0 / 3) - q * y2);
  if (NBODY_CUBE_TERMS == 3) {
    const lanes t = REAL(1.4) - q * y2;
    return y3 * (t * t + REAL(28.0 / 75));
  }
  const lanes t = REAL(9.0 / 7) - q * y2;
  return y3 * ((t * t + REAL(108.0 / 245)) * t + REAL(528.0 / 1715));
}

// What sums over nbody_strength are still to be multiplied by.
FW_KERNEL_INLINE double nbody_gain(bool is_plain) {
  const int terms = is_plain ? NBODY_CUBE_TERMS : 1;
  return terms == 1 ? 1 : terms == 2 ? 1.5 : terms == 3 ? 15.0 / 8 : 35.0 / 16;
}

// A law, ready for a loop in which `is_plain` is a constant.
struct nbody_force {
  struct nbody_law law;
  bool is_plain;
  real offset; // of r^2
};

FW_INLINE struct nbody_force nbody_force_of(struct nbody_law law, bool is_plain) {
  const struct nbody_force force = {law, is_plain,
                                    (is_plain ? (real)law.softening_squared : 0) + NBODY_FLOOR};
  return force;
}

FW_KERNEL_INLINE lanes nbody_strength(struct nbody_force force, struct nbody_vector d) {
  const lanes q = nbody_square_plus(d, force.offset);
  return force.is_plain ? nbody_inverse_cube(q) : nbody_any_strength(force.law, q);
}

struct nbody_point {
  struct nbody_vector position;
  lanes mass;
};

FW_KERNEL_INLINE struct nbody_point nbody_spread_point(const real *from) {
  const struct nbody_point point = {nbody_spread(from), lanes_of(from[NBODY_MASS_ROW * NBODY_GROUP])};
  return point;
}

FW_KERNEL_INLINE struct nbody_point nbody_load_point(const real *from) {
  const struct nbody_point point = {nbody_load(from), lanes_load(from + NBODY_MASS_ROW * NBODY_GROUP)};
  return point;
}

FW_KERNEL_INLINE void nbody_pull(struct nbody_force force, struct nbody_vector target,
                                 struct nbody_point source, struct nbody_vector *on_target) {
  const struct nbody_vector d = nbody_minus(source.position, target);
  *on_target = nbody_add_scaled(*on_target, source.mass * nbody_strength(force, d), d);
}

// Of `count` bodies from `first` on, one at a time, in the sources of the fixed steps.
FW_KERNEL_INLINE struct nbody_vector nbody_pull_of(struct nbody_force force, const real *sources,
                                                   int64_t first, int count, struct nbody_vector target) {
  struct nbody_vector sum = nbody_vector_of(0, 0, 0);
  for (int i = 0; i < count; i++)
    nbody_pull(force, target, nbody_spread_point(sources + nbody_at(first + i, 0, NBODY_STEP_ROWS)), &sum);
  return sum;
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

// A position and a velocity, or an acceleration and a jerk.
struct nbody_motion {
  struct nbody_vector value, rate;
};

// q^(-1/2) / nbody_root_gain, shortened as nbody_inverse_cube is.
FW_KERNEL_INLINE lanes nbody_inverse_root(lanes q) {
  const lanes y = lanes_estimate_rsqrt(q);
  if (NBODY_CUBE_TERMS == 1)
    return y;
  const lanes y2 = y * y;
  if (NBODY_CUBE_TERMS == 2)
    return y * (3 - q * y2);
  if (NBODY_CUBE_TERMS == 3) {
    const lanes t = REAL(5.0 / 3) - q * y2;
    return y * (t * t + REAL(20.0 / 9));
  }
  const lanes t = REAL(1.4) - q * y2;
  return y * ((t * t + REAL(1.12)) * t + REAL(2.688));
}

FW_KERNEL_INLINE double nbody_root_gain(void) {
  return NBODY_CUBE_TERMS == 1 ? 1 : NBODY_CUBE_TERMS == 2 ? 0.5 : NBODY_CUBE_TERMS == 3 ? 0.375 : 0.3125;
}

// What the sums of nbody_pull_with_jerk are still to be multiplied by.
FW_KERNEL_INLINE double nbody_jerk_gain(bool is_plain) {
  return is_plain ? nbody_root_gain() * nbody_root_gain() * nbody_root_gain() : 1;
}

FW_KERNEL_INLINE void nbody_pull_with_jerk(struct nbody_force force, struct nbody_motion target,
                                           struct nbody_point source, struct nbody_vector source_velocity,
                                           struct nbody_motion *sum) {
  const struct nbody_vector d = nbody_minus(source.position, target.value);
  const struct nbody_vector u = nbody_minus(source_velocity, target.rate);
  const lanes q = nbody_square_plus(d, force.offset), y = nbody_inverse_root(q), y2 = y * y;
  const lanes widening = (d.x * u.x + d.y * u.y + d.z * u.z) * y2; // the rate of ln r, over the next
  const real squared_gain = (real)(nbody_root_gain() * nbody_root_gain());
  if (force.is_plain) {
    const lanes weight = source.mass * y * y2;
    sum->value = nbody_add_scaled(sum->value, weight, d);
    sum->rate = nbody_add_scaled(sum->rate, weight, nbody_add_scaled(u, -3 * squared_gain * widening, d));
    return;
  }
  const struct nbody_field field = nbody_negexp_field((real)force.law.inverse_length, q);
  sum->value = nbody_add_scaled(sum->value, source.mass * field.strength, d);
  sum->rate = nbody_add_scaled(sum->rate, source.mass * field.strength, u);
  sum->rate = nbody_add_scaled(sum->rate, source.mass * field.bend * squared_gain * widening, d);
}

// What a survey has found, with one more source.
FW_KERNEL_INLINE lanes nbody_survey_pair(enum nbody_survey kind, struct nbody_law law, lanes found,
                                         struct nbody_point target, struct nbody_point source,
                                         struct nbody_vector relative_velocity) {
  const lanes r_squared = nbody_square_plus(nbody_minus(source.position, target.position), NBODY_FLOOR);
  if (kind == NBODY_POTENTIAL)
    return found + source.mass * nbody_potential(law, r_squared);
  const lanes y = lanes_rsqrt(kind == NBODY_HASTE ? r_squared + (real)law.softening_squared : r_squared);
  const lanes value =
      kind == NBODY_HASTE
          ? (nbody_square_plus(relative_velocity, 0) + (target.mass + source.mass) * y) * y * y
          : y;
  return lanes_select((source.mass > 0) & (value > found), value, found);
}
