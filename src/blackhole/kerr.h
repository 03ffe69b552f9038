// Null geodesics of the Kerr metric in closed form, regular at spin 0, face-on and at beta = 0.
#pragma once

#include "blackhole/rays.h"

// Crossing n of the equatorial plane is at the Mino time first + n period.
struct bh_times {
  lanes first, period;
};

// With cos(theta) proportional to sin(psi), the time is the integral of 1/sqrt(p^2 cos^2 psi + q^2 sin^2
// psi), from 0 to the observer's phase. Landen's transformation doubles that angle and replaces p and q by
// their means, so one iteration, which converges quadratically, gives the incomplete and the complete
// integral.
FW_KERNEL_INLINE struct bh_times bh_crossing_times(const struct bh_view *view, const struct bh_ray *ray,
                                                   lane_mask alive) {
  if (view->spin == 0) { // p and q are both b already
    const lanes inverse_b = lanes_rsqrt(-ray->A);
    const struct bh_times times = {bh_first_angle(view, ray, -ray->A * inverse_b) * inverse_b,
                                   REAL(M_PI) * inverse_b};
    return times;
  }
  const lanes q2 = lanes_normal_sqrt(ray->A * ray->A - 4 * ray->C);
  lanes p2 = (q2 - ray->A) * REAL(0.5);
  if (lanes_any(alive & (ray->A > 0)))
    p2 = lanes_select(ray->A > 0, -2 * ray->C * lanes_inverse(q2 + ray->A), p2);
  lanes p = lanes_normal_sqrt(p2), q = lanes_normal_sqrt(q2);

  // The angle is half_turns pi plus that of (x, y), with y >= 0.
  const real tilt = view->spin * view->cosine;
  lanes x = -view->sine * ray->beta, y = view->cosine * lanes_normal_sqrt(p2 + tilt * tilt);
  lanes half_turns = lanes_of(0), sum;
  real shrinkage = 1;
  for (;;) {
    const lanes turned = p * x * x - q * y * y;
    sum = p + q;
    half_turns = lanes_select(x < 0, 2 * half_turns + 1, 2 * half_turns);
    y *= sum * lanes_abs(x);
    x = lanes_select(x < 0, -turned, turned);
    // The error that is left is half the square of this ratio.
    if (!lanes_any(alive & (lanes_abs(p - q) > REAL(FW_BY_PRECISION(4e-4, 2e-7)) * sum)))
      break;
    const lanes rescale = lanes_estimate_inverse(lanes_abs(x) + y);
    x *= rescale;
    y *= rescale;
    q = lanes_normal_sqrt(p * q);
    p = sum * REAL(0.5);
    shrinkage *= REAL(0.5);
  }
  const lanes inverse = lanes_inverse(sum);
  const struct bh_times times = {(half_turns * REAL(M_PI) + bh_upper_angle(x, y)) * shrinkage * inverse,
                                 REAL(2 * M_PI) * inverse};
  return times;
}

// Whether the radial potential has a root outside the horizon.
FW_KERNEL_INLINE lane_mask bh_escapes(const struct bh_view *view, const struct bh_ray *ray) {
  if (view->spin == 0)
    return ray->A < -27;
  const lanes A = ray->A, B = ray->B, C = ray->C, spread = A * A - 4 * C;
  const lane_mask is_wide = A < -64; // beyond any shadow; there the discriminant may overflow
  const lanes discriminant = 16 * C * spread * spread + B * B * (A * (144 * C - 4 * A * A) - 27 * B * B);
  const real h = view->horizon;
  return is_wide | ((discriminant > 0) & ((4 * h * h * h + 2 * h * A + B < 0) | (6 * h * h + A < 0)));
}

// z^2 times Weierstrass's function at z, from the first terms p = g2 z^4/20 and q = g3 z^6/28 of its series.
FW_KERNEL_INLINE lanes bh_weierstrass_series(lanes p, lanes q) {
  const lanes q0 =
      1 + p * (1 + p * (REAL(1. / 3) + p * (REAL(2. / 39) + p * (REAL(5. / 663) + p * REAL(2. / 1989)))));
  const lanes q1 = 1 + p * (REAL(3. / 11) + p * (REAL(2. / 33) + p * REAL(29. / 2717)));
  const lanes q2 = REAL(1. / 13) + p * (REAL(60. / 2431) + p * REAL(485. / 80223));
  return q0 + q * (q1 + q * (q2 + q * REAL(1. / 247)));
}

// Weierstrass's function at 1, by its series at 2^-k and k doublings. Lanes in which 1 lies past half the
// real period are taken out of `alive`.
FW_KERNEL_INLINE lanes bh_weierstrass_at_1(lanes g2, lanes g3, lane_mask *alive) {
  lanes p = g2 * REAL(1. / 20), q = g3 * REAL(1. / 28);
  real growth = 1;
  int doublings = 0;
  LANES_NO_UNROLL
  for (; doublings < 12 && lanes_any(*alive & ((lanes_abs(p) > REAL(FW_BY_PRECISION(2., 0.08) / 20)) |
                                               (lanes_abs(q) > REAL(FW_BY_PRECISION(1., 0.01) / 28))));
       doublings++) {
    p *= REAL(1. / 16);
    q *= REAL(1. / 64);
    growth *= 4;
  }
  lanes x = bh_weierstrass_series(p, q) * growth;
  LANES_NO_UNROLL
  for (; doublings > 0; doublings--) {
    const lanes square = x * x, shifted = square + g2 * REAL(0.25);
    const lanes doubled = (shifted * shifted + 2 * g3 * x) * lanes_inverse((4 * square - g2) * x - g3);
    *alive = *alive & (4 * x * shifted + 2 * g3 > doubled * (12 * square - g2));
    x = doubled;
  }
  return x;
}

// A ray's elliptic curve and a point on it, at half of a Mino time. That half is the unit, so that nothing
// overflows.
struct bh_curve {
  lanes unit, A4, B4, C;
  lanes x;
  lane_mask alive;
};

FW_KERNEL_INLINE struct bh_curve bh_curve_at(const struct bh_ray *ray, lanes time, lane_mask alive) {
  const lanes unit = time * REAL(0.5), unit2 = unit * unit;
  const lanes A4 = ray->A * REAL(0.25) * unit2, B4 = ray->B * REAL(0.25) * unit2 * unit;
  const lanes C = ray->C * unit2 * unit2, A12 = A4 * REAL(1. / 3);
  const lanes g2 = 4 * A4 * A12 + C, g3 = A12 * (2 * C - 8 * A12 * A12) - B4 * B4;
  const lanes x = bh_weierstrass_at_1(g2, g3, &alive) - A12;
  const struct bh_curve curve = {unit, A4, B4, C, x, alive};
  return curve;
}

// 1/r is a rational function of Weierstrass's function and its slope, which needs no root of the potential.
// The last doubling carries the slope along, since a square root would lose it near the turning point.
FW_KERNEL_INLINE struct bh_crossing bh_crossing_on(const struct bh_view *view, struct bh_curve curve,
                                                   lane_mask escapes) {
  const lanes unit = curve.unit, A4 = curve.A4, B4 = curve.B4, C = curve.C, x = curve.x;
  const lanes y_squared = (4 * x * x - C) * (x + A4) + B4 * B4, inverse_y = lanes_rsqrt(y_squared);
  const lanes tangent = ((6 * x + 4 * A4) * x - C * REAL(0.5)) * inverse_y;
  const lanes X = tangent * tangent * REAL(0.25) - 2 * x - A4;
  const lanes Y = y_squared * inverse_y + tangent * (X - x);

  // Two forms of one ratio; each is 0/0 somewhere on the other's side.
  const lanes r = lanes_select(Y < 0, 4 * X * X - C, Y + B4);
  const lanes per = lanes_select(Y < 0, B4 - Y, -(X + A4)) * 2;
  struct bh_crossing crossing;
  const lanes inverse = lanes_inverse(per * unit), inverse_unit = per * inverse;
  crossing.radius = r * inverse;
  crossing.direction = 2 * X * inverse_unit * inverse_unit - crossing.radius * crossing.radius;
  crossing.exists = curve.alive & (y_squared > 0) & (crossing.radius > view->horizon) &
                    (escapes | (crossing.direction > 0));
  return crossing;
}

FW_KERNEL_INLINE void bh_list_crossings(const struct bh_crossings *task, int64_t scene, int64_t first) {
  const struct bh_view view = bh_view_of(task->scenes + scene);
  const struct bh_ray ray =
      bh_ray_at(&view, lanes_load_doubles(task->alpha + first), lanes_load_doubles(task->beta + first));
  const lane_mask escapes = bh_escapes(&view, &ray);
  lane_mask alive = bh_crosses_plane(&ray);
  const struct bh_times times = bh_crossing_times(&view, &ray, alive);
  for (int n = 0; n < task->count && lanes_any(alive); n++) {
    const lanes time = times.first + (real)n * times.period;
    const struct bh_crossing crossing = bh_crossing_on(&view, bh_curve_at(&ray, time, alive), escapes);
    alive = crossing.exists;
    const lanes radius = lanes_select(alive, crossing.radius, lanes_of(0));
    for (int lane = 0; lane < FW_LANES && first + lane < task->rays; lane++) {
      const int64_t at = (scene * task->rays + first + lane) * task->count + n;
      if (lanes_get(radius, lane) == 0)
        continue;
      task->time[at] = (double)lanes_get(time, lane);
      task->radius[at] = (double)lanes_get(radius, lane);
      task->direction[at] = lanes_get(crossing.direction, lane) > 0 ? 1 : -1;
    }
  }
}
