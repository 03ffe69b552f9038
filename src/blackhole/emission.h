// The gas on its circular orbits, and its light as the observer gets it.
#pragma once

#include "blackhole/rays.h"
#include "core/lanes_exp.h"

// A radius of the disk, with x = sqrt(r).
struct bh_gas {
  lanes r, x;
  lanes beyond_isco; // x - x(ISCO)
  lanes cubic;       // x^3 - 3x + 2a, as a product, which does not cancel at high spin
};

FW_KERNEL_INLINE struct bh_gas bh_gas_at(const struct bh_view *view, lanes r) {
  const lanes x = lanes_normal_sqrt(r), d = lanes_max(x - view->isco_root, lanes_of(0));
  const struct bh_gas gas = {r, x, d,
                             (d + view->root_gaps[0]) * (d + view->root_gaps[1]) * (d + view->root_gaps[2])};
  return gas;
}

// Observed over emitted energy.
FW_KERNEL_INLINE lanes bh_redshift_factor(const struct bh_view *view, const struct bh_gas *gas,
                                          lanes lambda) {
  const lanes x3 = gas->r * gas->x;
  return lanes_normal_sqrt(x3 * gas->cubic) * lanes_inverse(x3 + view->spin - lambda);
}

// A quarter of ln(r / ISCO).
FW_KERNEL_INLINE lanes bh_quarter_log_radius(const struct bh_view *view, const struct bh_gas *gas) {
  return lanes_half_log1p_ratio(gas->beyond_isco, lanes_of(view->isco_root));
}

FW_KERNEL_INLINE lanes bh_line_emissivity(const struct bh_view *view, const struct bh_gas *gas) {
  return lanes_exp(view->emissivity_exponent * (view->log_isco + 4 * bh_quarter_log_radius(view, gas)));
}

// (T/T0)^4 of a Novikov-Thorne disk without torque at the ISCO (Page & Thorne 1974).
FW_KERNEL_INLINE lanes bh_thermal_flux(const struct bh_view *view, const struct bh_gas *gas) {
  lanes torque = gas->beyond_isco - 3 * view->spin * bh_quarter_log_radius(view, gas);
  FW_UNROLL
  for (int k = 0; k < 3; k++)
    torque -= view->root_weights[k] * lanes_half_log1p_ratio(gas->beyond_isco, lanes_of(view->root_gaps[k]));
  return lanes_max(torque, lanes_of(0)) * lanes_inverse(gas->r * gas->r * gas->cubic);
}

// For a unit of mass.
struct bh_orbit {
  lanes energy, angular_momentum;
};

FW_KERNEL_INLINE struct bh_orbit bh_orbit_of(const struct bh_view *view, const struct bh_gas *gas) {
  const real a = view->spin;
  const lanes norm = lanes_rsqrt(gas->r * gas->x * gas->cubic);
  const struct bh_orbit orbit = {((gas->r - 2) * gas->x + a) * norm,
                                 (gas->r * gas->r - 2 * a * gas->x + a * a) * norm};
  return orbit;
}

// In degrees from +beta towards -alpha, within +-90. The electric vector f starts in the plane of the disk,
// across the ray's momentum p, and the Walker-Penrose constant (k1, k2) carries it to the screen. The lengths
// of f and p do not matter.
FW_KERNEL_INLINE lanes bh_polarization_angle(const struct bh_view *view, const struct bh_ray *ray,
                                             const struct bh_hit *hit, const struct bh_gas *gas,
                                             bool has_speed) {
  const real a = view->spin;
  const lanes r = gas->r, inverse_r = lanes_inverse(r), inverse_r2 = inverse_r * inverse_r;
  const lanes ring = r * r + a * a,
              inverse_delta = lanes_inverse((r - view->horizon) * (r - 2 + view->horizon));
  const lanes dragged = (ring - a * ray->lambda) * inverse_delta;
  // The potential's root loses half the digits near the turning point.
  const lanes speed =
      has_speed ? lanes_abs(hit->direction) : lanes_sqrt(lanes_max(bh_radial_potential(ray, r), lanes_of(0)));
  const lanes radial = speed * inverse_r2;
  const lanes vertical = lanes_normal_sqrt(ray->eta) * inverse_r2;
  const lane_mask is_upper_face = hit->order == 2 * lanes_floor(hit->order * REAL(0.5));
  const lanes p_t = (ring * dragged + a * (ray->lambda - a)) * inverse_r2;
  const lanes p_r = lanes_select(hit->direction > 0, radial, -radial);
  const lanes p_theta = lanes_select(is_upper_face, -vertical, vertical);
  const lanes p_phi = (a * dragged + ray->lambda - a) * inverse_r2;

  const struct bh_orbit orbit = bh_orbit_of(view, gas);
  const lanes f_t = -r * p_r * orbit.angular_momentum * inverse_delta;
  const lanes f_r = (orbit.energy * ray->lambda - orbit.angular_momentum) * inverse_r;
  const lanes f_phi = -r * p_r * orbit.energy * inverse_delta;

  const lanes k1 = p_t * f_r - p_r * f_t + a * (p_r * f_phi - p_phi * f_r);
  const lanes k2 = p_theta * (ring * f_phi - a * f_t);
  const lanes nu = -(ray->alpha + a * view->sine);
  const lanes up = ray->beta * k1 + nu * k2, left = nu * k1 - ray->beta * k2;
  return REAL(180 / M_PI) *
         lanes_atan_ratio(lanes_select(up < 0, -left, left), lanes_max(lanes_abs(up), lanes_of(REAL(1e-30))));
}

FW_KERNEL_INLINE void bh_list_orbits(const struct bh_orbits *task, int64_t scene, int64_t first) {
  const struct bh_view view = bh_view_of(task->scenes + scene);
  const struct bh_gas gas = bh_gas_at(&view, lanes_load_doubles(task->radii + first));
  const struct bh_orbit orbit = bh_orbit_of(&view, &gas);
  const lanes values[] = {orbit.energy, orbit.angular_momentum, lanes_inverse(gas.r * gas.x + view.spin),
                          bh_thermal_flux(&view, &gas)};
  double *const columns[] = {task->energy, task->angular_momentum, task->angular_velocity, task->flux};
  const lane_mask is_disk = (gas.r >= view.r_in) & (gas.r <= view.r_out);
  FW_UNROLL
  for (int i = 0; i < FW_COUNT_OF(values); i++)
    lanes_store_doubles(columns[i] + scene * task->count + first,
                        lanes_select(is_disk, values[i], lanes_of(0)), (int)(task->count - first));
}
