// From a place on the screen to the values of the maps, by each of the methods.
#pragma once

#include "blackhole/emission.h"
#include "blackhole/kerr.h"
#include "blackhole/schwarzschild.h"
#include "core/counts.h"

// The numbers of a struct bh_pixels in the working precision, converted once for all its pixels.
struct bh_camera {
  struct bh_view view;
  struct bh_table heights, circles;
  real center[2], pixel;
  real first_column, first_row; // in pixels from the center
  real half_subpixel, sample_weight;
  bool has_geometry;  // any map but g and the intensities
  int central_sample; // where none lies at the pixel's center, one more does if a map needs it
};

FW_INLINE struct bh_camera bh_camera_of(const struct bh_pixels *task) {
  const struct bh_paths *paths = &task->paths;
  const int side = task->supersample, samples = side * side;
  const bool has_geometry =
      task->maps[BH_RADIUS] || task->maps[BH_ORDER] || task->maps[BH_MU_E] || task->maps[BH_POLARIZATION];
  const bool needs_center = has_geometry || task->maps[BH_G];
  const struct bh_camera camera = {bh_view_of(&task->scene),
                                   bh_table_of(paths, paths->heights, BH_PATH_STEPS + 1),
                                   bh_table_of(paths, paths->circles, paths->directions.count / 2),
                                   {(real)task->center[0], (real)task->center[1]},
                                   (real)task->pixel,
                                   (real)(1 - task->columns) / 2,
                                   (real)task->first_row,
                                   (real)(task->pixel / (2 * side)),
                                   1 / (real)samples,
                                   has_geometry,
                                   side % 2       ? samples / 2
                                   : needs_center ? samples
                                                  : -1};
  return camera;
}

// Keeps a crossing that lies on the disk as the hit, and returns the rays that may still meet the disk.
FW_KERNEL_INLINE lane_mask bh_meet_disk(const struct bh_view *view, struct bh_crossing crossing, real order,
                                        bool is_shown, lane_mask alive, struct bh_hit *hit) {
  const lanes r = crossing.radius;
  alive = alive & crossing.exists;
  if (is_shown) {
    const lane_mask is_hit = alive & (r >= view->r_in) & (r <= view->r_out);
    hit->order = lanes_select(is_hit, lanes_of(order), hit->order);
    hit->radius = lanes_select(is_hit, r, hit->radius);
    hit->direction = lanes_select(is_hit, crossing.direction, hit->direction);
  }
  // Beyond the disk, only a ray that is still closing in can meet it later.
  return alive & ((r < view->r_in) | ((r > view->r_out) & (crossing.direction > 0)));
}

// The first crossing that lies on the disk, by any method but BH_PIXEL. `method` is a constant where this is
// inlined.
FW_KERNEL_INLINE struct bh_hit bh_trace(const struct bh_pixels *task, const struct bh_camera *camera,
                                        enum bh_method method, const struct bh_ray *ray) {
  const struct bh_view *view = &camera->view;
  struct bh_hit hit = bh_miss();
  lane_mask alive = bh_may_hit(view, ray);
  if (!lanes_any(alive))
    return hit;
  if (method == BH_CIRCLE)
    return bh_resample_circles(view, &camera->circles, ray, alive);

  const lane_mask escapes = bh_escapes(view, ray);
  const lanes b = bh_impact_parameter(ray);
  struct bh_times times = {bh_first_angle(view, ray, b), lanes_of(REAL(M_PI))};
  if (method == BH_ANALYTIC)
    times = bh_crossing_times(view, ray, alive);
  lanes time = times.first;
  real order = 0;
  for (uint64_t orders = task->orders; orders && lanes_any(alive); orders >>= 1) {
    const struct bh_crossing crossing = method == BH_ANALYTIC
                                            ? bh_crossing_on(view, bh_curve_at(ray, time, alive), escapes)
                                            : bh_look_up_crossing(&camera->heights, b, time);
    alive = bh_meet_disk(view, crossing, order++, orders & 1, alive, &hit);
    time += times.period;
  }
  return hit;
}

// The same by BH_PIXEL, for BH_FLIGHT vectors of rays.
FW_KERNEL_INLINE void bh_integrate_rays(const struct bh_pixels *task, const struct bh_view *view,
                                        const struct bh_ray *rays, struct bh_hit *hits) {
  struct bh_path paths[BH_FLIGHT], earlier[BH_FLIGHT];
  lanes angles[BH_FLIGHT];
  lane_mask alive[BH_FLIGHT];
  FW_UNROLL
  for (int i = 0; i < BH_FLIGHT; i++) {
    hits[i] = bh_miss();
    alive[i] = bh_may_hit(view, &rays[i]);
  }
  if (!bh_any_in_flight(alive))
    return;
  for (int i = 0; i < BH_FLIGHT; i++) {
    const lanes b = bh_impact_parameter(&rays[i]);
    paths[i] = bh_path_from_infinity(b);
    angles[i] = bh_first_angle(view, &rays[i], b);
  }
  bh_scout(view, paths, angles, alive);
  real order = 0;
  for (uint64_t orders = task->orders; orders && bh_any_in_flight(alive); orders >>= 1) {
    FW_UNROLL
    for (int i = 0; i < BH_FLIGHT; i++)
      earlier[i] = paths[i];
    bh_integrate(paths, angles, task->steps);
    FW_UNROLL
    for (int i = 0; i < BH_FLIGHT; i++) {
      alive[i] =
          bh_meet_disk(view, bh_crossing_of(paths[i], earlier[i]), order, orders & 1, alive[i], &hits[i]);
      angles[i] = lanes_of(REAL(M_PI));
    }
    order++;
  }
}

FW_KERNEL_INLINE void bh_sample_circles(const struct bh_pixels *task, int64_t direction, int64_t first) {
  const struct bh_paths *paths = &task->paths;
  const struct bh_camera camera = bh_camera_of(task);
  const lanes b = (real)paths->first_b + (lanes_indices() + (real)first) * (real)paths->spacing;
  const struct bh_ray ray = bh_ray_at(&camera.view, b * (real)paths->directions.sines[direction],
                                      -b * (real)paths->directions.cosines[direction]);
  const struct bh_hit hit = bh_trace(task, &camera, BH_TABLE, &ray);
  lanes_store((real *)paths->circles + direction * paths->count + first, bh_pack_hit(&hit), FW_LANES);
}

struct bh_intensities {
  lanes line, bolometric;
};

// Where the lanes' values go in the maps; `count` of them lie inside the row.
struct bh_place {
  int64_t index;
  int count;
};

FW_KERNEL_INLINE void bh_store(const struct bh_pixels *task, enum bh_map map, struct bh_place place,
                               lanes value) {
  if (!task->maps[map])
    return;
  if (map == BH_ORDER)
    lanes_store_ints((int *)task->maps[map] + place.index, value, place.count);
  else
    lanes_store((real *)task->maps[map] + place.index, value, place.count);
}

// Returns a ray's intensities. The pixel's central ray also fills the maps that are never averaged.
FW_KERNEL_INLINE struct bh_intensities bh_shade(const struct bh_pixels *task, const struct bh_camera *camera,
                                                enum bh_method method, const struct bh_ray *ray,
                                                const struct bh_hit *hit, struct bh_place place,
                                                bool is_central) {
  const struct bh_view *view = &camera->view;
  const lanes zero = lanes_of(0);
  const lane_mask is_lit = hit->order >= 0;
  const bool fills_geometry = is_central && camera->has_geometry;
  struct bh_intensities light = {zero, zero};
  lanes g = zero, mu_e = zero, angle = zero;
  if (lanes_any(is_lit)) {
    const struct bh_gas gas = bh_gas_at(view, lanes_select(is_lit, hit->radius, lanes_of(view->r_out)));
    g = lanes_select(is_lit, bh_redshift_factor(view, &gas, ray->lambda), zero);
    const lanes boost = g * g * (g * g);
    light.line = boost * bh_line_emissivity(view, &gas);
    light.bolometric = boost * bh_thermal_flux(view, &gas);
    if (fills_geometry && task->maps[BH_MU_E])
      mu_e = lanes_select(is_lit, g * lanes_normal_sqrt(ray->eta) * lanes_inverse(gas.r), zero);
    if (fills_geometry && task->maps[BH_POLARIZATION])
      angle = lanes_select(is_lit, bh_polarization_angle(view, ray, hit, &gas, method == BH_ANALYTIC), zero);
  }
  if (is_central)
    bh_store(task, BH_G, place, g);
  if (fills_geometry) {
    bh_store(task, BH_RADIUS, place, hit->radius);
    bh_store(task, BH_ORDER, place, hit->order);
    bh_store(task, BH_MU_E, place, mu_e);
    bh_store(task, BH_POLARIZATION, place, angle);
  }
  return light;
}

// An image with one ray to a pixel, which is worth a kernel of its own.
FW_INLINE bool bh_is_plain(const struct bh_pixels *task) {
  return !task->alpha && task->supersample == 1;
}

// Turns the camera to the scene of a stacked row, and returns that row's place on the screen.
FW_KERNEL_INLINE int bh_turn_to_row(const struct bh_pixels *task, int row, struct bh_camera *camera) {
  row += task->stack.first_row;
  camera->view = bh_view_of(task->stack.scenes + row / task->stack.rows_per_scene);
  return row % task->stack.rows_per_scene;
}

// The vectors of pixels that are filled together.
FW_INLINE int bh_vectors_at_once(enum bh_method method) {
  return method == BH_PIXEL ? BH_FLIGHT : 1;
}

// A vector of pixels, and the mean of their rays so far.
struct bh_pixel {
  struct bh_place place;
  lanes alpha, beta;
  struct bh_intensities mean;
};

FW_KERNEL_INLINE struct bh_pixel bh_pixel_at(const struct bh_pixels *task, const struct bh_camera *camera,
                                             bool is_plain, int row, int screen_row, int column) {
  struct bh_pixel pixel = {
      {(int64_t)row * (int)task->columns + column, (int)task->columns - column},
      camera->center[0] + (lanes_indices() + ((real)column + camera->first_column)) * camera->pixel,
      lanes_of(camera->center[1] + ((real)screen_row + camera->first_row) * camera->pixel),
      {lanes_of(0), lanes_of(0)}};
  if (!is_plain && task->alpha) {
    pixel.alpha = lanes_load_doubles(task->alpha + column);
    pixel.beta = lanes_load_doubles(task->beta + column);
  }
  return pixel;
}

FW_KERNEL_INLINE void bh_store_means(const struct bh_pixels *task, const struct bh_pixel *pixel,
                                     struct bh_intensities *sums) {
  bh_store(task, BH_LINE, pixel->place, pixel->mean.line);
  bh_store(task, BH_BOLOMETRIC, pixel->place, pixel->mean.bolometric);
  const lane_mask is_inside = lanes_indices() < (FW_LANES > 1 ? (real)pixel->place.count : 1);
  sums->line += lanes_select(is_inside, pixel->mean.line, lanes_of(0));
  sums->bolometric += lanes_select(is_inside, pixel->mean.bolometric, lanes_of(0));
}

// Fills the maps from `column` on, and adds the pixels' intensities to `sums`.
FW_KERNEL_INLINE void bh_fill_pixels(const struct bh_pixels *task, const struct bh_camera *camera,
                                     enum bh_method method, bool is_plain, int row, int screen_row,
                                     int column, struct bh_intensities *sums) {
  const int vectors = bh_vectors_at_once(method);
  const int inside = vectors > 1 ? (int)fw_min(vectors, fw_divide_up(task->columns - column, FW_LANES)) : 1;
  struct bh_pixel pixels[BH_FLIGHT];
  for (int i = 0; i < vectors; i++) // past the row's end, the first vector again
    pixels[i] =
        bh_pixel_at(task, camera, is_plain, row, screen_row, column + (i < inside ? i * FW_LANES : 0));
  const int side = is_plain ? 1 : task->supersample, samples = side * side;
  const int central = is_plain ? 0 : camera->central_sample;
  for (int sample = 0, across = 0, up = 0; sample < samples || sample == central; sample++) {
    const bool is_central = sample == central;
    struct bh_ray rays[BH_FLIGHT];
    struct bh_hit hits[BH_FLIGHT];
    for (int i = 0; i < vectors; i++) {
      const lanes alpha = pixels[i].alpha, beta = pixels[i].beta;
      rays[i] = bh_ray_at(&camera->view,
                          is_central ? alpha : alpha + (real)(2 * across + 1 - side) * camera->half_subpixel,
                          is_central ? beta : beta + (real)(2 * up + 1 - side) * camera->half_subpixel);
    }
    if (method == BH_PIXEL)
      bh_integrate_rays(task, &camera->view, rays, hits);
    else
      hits[0] = bh_trace(task, camera, method, rays);
    const real weight = is_plain ? 1 : sample < samples ? camera->sample_weight : 0;
    for (int i = 0; i < inside; i++) {
      const struct bh_intensities light =
          bh_shade(task, camera, method, &rays[i], &hits[i], pixels[i].place, is_central);
      pixels[i].mean.line += weight * light.line;
      pixels[i].mean.bolometric += weight * light.bolometric;
    }
    across = across + 1 < side ? across + 1 : 0;
    up += across == 0;
  }
  for (int i = 0; i < inside; i++)
    bh_store_means(task, &pixels[i], sums);
}

FW_KERNEL_INLINE void bh_add_parts(const struct bh_sums *task, int64_t row, int64_t first) {
  const double *parts = task->parts + row * task->count * task->columns + first;
  const int64_t width = BH_SUM_WIDTH > 1 ? fw_min(task->columns - first, BH_SUM_WIDTH) : 1;
  double sums[BH_SUM_WIDTH] = {0};
  for (int64_t part = 0; part < task->count; part++)
    for (int64_t i = 0; i < width; i++)
      sums[i] += parts[part * task->columns + i];
  for (int64_t i = 0; i < width; i++)
    task->sums[row * task->columns + first + i] = task->scale * sums[i];
}
