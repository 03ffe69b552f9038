// A ray, followed backwards from the screen, and where it meets the equatorial plane.
//
// Lanes that have ended go on computing and may hold NaN, so every test is written for NaN to fail it.
#pragma once

#include "blackhole/kernels.h"
#include "core/lanes_ratios.h"

// A scene in the working precision.
struct bh_view BH_SCENE(real);

FW_INLINE struct bh_view bh_view_of(const struct bh_scene *scene) {
  const double *gaps = scene->root_gaps, *weights = scene->root_weights;
  const struct bh_view view = {(real)scene->spin,
                               (real)scene->horizon,
                               (real)scene->sine,
                               (real)scene->cosine,
                               (real)scene->r_in,
                               (real)scene->r_out,
                               (real)scene->emissivity_exponent,
                               (real)scene->isco_root,
                               (real)scene->log_isco,
                               {(real)gaps[0], (real)gaps[1], (real)gaps[2]},
                               {(real)weights[0], (real)weights[1], (real)weights[2]}};
  return view;
}

// In Mino time, (dr/dtau)^2 = r^4 + A r^2 + B r + C.
struct bh_ray {
  lanes alpha, beta;
  lanes lambda, eta; // angular momentum and Carter's constant
  lanes A, B, C;
};

FW_KERNEL_INLINE struct bh_ray bh_ray_at(const struct bh_view *view, lanes alpha, lanes beta) {
  const real a = view->spin;
  const lanes lambda = -view->sine * alpha;
  const lanes eta = (alpha - a) * (alpha + a) * (view->cosine * view->cosine) + beta * beta;
  const struct bh_ray ray = {
      alpha,       beta, lambda, eta, a * a - eta - lambda * lambda, 2 * (eta + (lambda - a) * (lambda - a)),
      -a * a * eta};
  return ray;
}

FW_KERNEL_INLINE lanes bh_radial_potential(const struct bh_ray *ray, lanes r) {
  return ((r * r + ray->A) * r + ray->B) * r + ray->C;
}

FW_KERNEL_INLINE lane_mask bh_crosses_plane(const struct bh_ray *ray) {
  return ray->eta > 0;
}

// False for most rays that pass outside the disk, at almost no cost.
FW_KERNEL_INLINE lane_mask bh_may_hit(const struct bh_view *view, const struct bh_ray *ray) {
  return bh_crosses_plane(ray) & (bh_radial_potential(ray, lanes_of(view->r_out)) >= 0);
}

struct bh_crossing {
  lane_mask exists;
  lanes radius;
  lanes direction; // positive where the light left the plane outwards; from the closed form, its dr/dtau
};

// What a pixel shows. A miss has order -1 and radius 0.
struct bh_hit {
  lanes order, radius, direction;
};

FW_KERNEL_INLINE struct bh_hit bh_miss(void) {
  const struct bh_hit miss = {lanes_of(-1), lanes_of(0), lanes_of(0)};
  return miss;
}

// The angle of (x, y) in [0, pi], for y >= 0, with its relative precision where it is small.
FW_KERNEL_INLINE lanes bh_upper_angle(lanes x, lanes y) {
  const lanes angle = lanes_atan_ratio(y, lanes_abs(x));
  return lanes_select(x < 0, REAL(M_PI) - angle, angle);
}

// Without spin, the angle that a ray has swept at its first crossing; the others follow at steps of pi.
FW_KERNEL_INLINE lanes bh_first_angle(const struct bh_view *view, const struct bh_ray *ray, lanes b) {
  return bh_upper_angle(-view->sine * ray->beta, view->cosine * b);
}
