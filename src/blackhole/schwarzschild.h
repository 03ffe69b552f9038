// Rays around a hole without spin, by integration. A ray stays in one plane; with psi the angle that it has
// swept and w = 3/r, w'' = w^2 - w.
#pragma once

#include "blackhole/rays.h"

struct bh_path {
  lanes w, slope;
};

FW_KERNEL_INLINE struct bh_path bh_path_from_infinity(lanes b) {
  const struct bh_path path = {lanes_of(0), 3 * lanes_inverse(b)};
  return path;
}

FW_KERNEL_INLINE lanes bh_bending(lanes w) {
  return w * w - w;
}

// Classical RK4 for the pair, with the slope's stages written into those of w.
FW_KERNEL_INLINE struct bh_path bh_runge_kutta_step(struct bh_path from, lanes h) {
  const lanes halfway = from.w + h * REAL(0.5) * from.slope, across = from.w + h * from.slope;
  const lanes f1 = bh_bending(from.w), f2 = bh_bending(halfway);
  const lanes f3 = bh_bending(halfway + h * h * REAL(0.25) * f1);
  const lanes f4 = bh_bending(across + h * h * REAL(0.5) * f2);
  const lanes middle = f2 + f3, first_three = f1 + middle;
  const struct bh_path to = {across + h * h * REAL(1. / 6) * first_three,
                             from.slope + h * REAL(1. / 6) * (first_three + middle + f4)};
  return to;
}

FW_KERNEL_INLINE lanes bh_impact_parameter(const struct bh_ray *ray) {
  return lanes_normal_sqrt(ray->alpha * ray->alpha + ray->beta * ray->beta);
}

// Moves BH_FLIGHT paths on by their angles, which are at most pi.
FW_KERNEL_INLINE void bh_integrate(struct bh_path *paths, const lanes *angles, int steps) {
  const real share = 1 / (real)steps;
  for (int step = 0; step < steps; step++) {
    FW_UNROLL
    for (int i = 0; i < BH_FLIGHT; i++)
      paths[i] = bh_runge_kutta_step(paths[i], angles[i] * share);
  }
}

// A path that fell and rises again has been through infinity.
FW_KERNEL_INLINE struct bh_crossing bh_crossing_of(struct bh_path path, struct bh_path earlier) {
  const struct bh_crossing crossing = {
      (lane_mask)((path.w > 0) & (path.w < REAL(1.5)) & ((earlier.slope > 0) | (path.slope < 0))),
      3 * lanes_inverse(path.w), path.slope};
  return crossing;
}

FW_KERNEL_INLINE bool bh_any_in_flight(const lane_mask *masks) {
  lane_mask any = masks[0];
  FW_UNROLL
  for (int i = 1; i < BH_FLIGHT; i++)
    any = any | masks[i];
  return lanes_any(any);
}

// At a crossing on the disk, so few steps leave w off by at most 0.0018 of its first slope.
enum { BH_SCOUTING_STEPS = 6 };
#define BH_SCOUTING_MARGIN REAL(0.005)

// The photon ring, from b = sqrt 27 to this, magnifies errors, and only it holds orders above 1.
#define BH_RING_RIM REAL(5.6)

// Takes out of `alive` the rays that a rough integration shows to pass well clear of the disk.
FW_KERNEL_INLINE void bh_scout(const struct bh_view *view, const struct bh_path *starts,
                               const lanes *first_angles, lane_mask *alive) {
  const lanes w_in = 3 * lanes_inverse(lanes_of(view->r_in)),
              w_out = 3 * lanes_inverse(lanes_of(view->r_out));
  struct bh_path paths[BH_FLIGHT];
  lanes angles[BH_FLIGHT];
  lane_mask is_open[BH_FLIGHT];
  FW_UNROLL
  for (int i = 0; i < BH_FLIGHT; i++) {
    const lane_mask is_ring = (starts[i].slope > 3 / BH_RING_RIM) & (starts[i].slope < REAL(3 / 5.19));
    paths[i] = starts[i];
    angles[i] = first_angles[i];
    is_open[i] = alive[i] & (is_ring == 0);
    alive[i] = alive[i] & is_ring;
  }
  for (int order = 0; order < 2 && bh_any_in_flight(is_open); order++) {
    bh_integrate(paths, angles, BH_SCOUTING_STEPS);
    FW_UNROLL
    for (int i = 0; i < BH_FLIGHT; i++) {
      const lanes w = paths[i].w, margin = BH_SCOUTING_MARGIN * starts[i].slope;
      alive[i] = alive[i] | (is_open[i] & (w + margin >= w_out) & (w - margin <= w_in));
      is_open[i] = is_open[i] & ((w - margin > w_in) | ((w + margin < w_out) & (paths[i].slope > 0)));
      angles[i] = lanes_of(REAL(M_PI));
    }
  }
}

// The table holds b/r, which would not depend on b in flat space. A path is carried a little past infinity or
// the horizon and then held, so that it interpolates well up to there and cannot hit afterwards.
FW_KERNEL_INLINE void bh_integrate_paths(const struct bh_paths *paths, int64_t row, int64_t first) {
  const lanes b = (real)paths->first_b + (lanes_indices() + (real)first) * (real)paths->spacing;
  struct bh_path path = bh_path_from_infinity(b);
  lanes height = lanes_of(0);
  for (int64_t step = 0; step <= BH_PATH_STEPS; step++) {
    lanes_store((real *)paths->heights + step * paths->count + first, height, FW_LANES);
    const lane_mask goes_on = (height > REAL(-0.1)) & (height < b);
    path = bh_runge_kutta_step(path, lanes_of(REAL(BH_PATH_ORDERS * M_PI / BH_PATH_STEPS)));
    height = lanes_select(goes_on, path.w * (b * REAL(1. / 3)), height);
  }
}

// A table whose columns are the paths, in the working precision.
struct bh_table {
  const real *values;
  int rows, columns;
  real first_b, paths_per_b;
};

FW_INLINE struct bh_table bh_table_of(const struct bh_paths *paths, const void *values, int rows) {
  const struct bh_table table = {(const real *)values, rows, paths->count, (real)paths->first_b,
                                 (real)(1 / paths->spacing)};
  return table;
}

// The four values around a point of a table, as [row][column], and the point's place among them.
struct bh_cell {
  lanes corners[2][2];
  lanes down, across;
};

// Takes a position to the fraction within its interval, and returns the interval.
FW_KERNEL_INLINE int_lanes bh_split_position(lanes *position, int count) {
  const lanes inside = lanes_min(lanes_max(*position, lanes_of(0)), lanes_of((real)(count - 1)));
  const lanes whole = lanes_min(lanes_floor(inside), lanes_of((real)(count - 2)));
  *position = inside - whole;
  return LANES_CONVERT(whole, int_lanes);
}

FW_KERNEL_INLINE struct bh_cell bh_cell_at(const struct bh_table *table, lanes row, lanes b) {
  struct bh_cell cell;
  cell.down = row;
  cell.across = (b - table->first_b) * table->paths_per_b;
  const int_lanes first = bh_split_position(&cell.down, table->rows) * table->columns +
                          bh_split_position(&cell.across, table->columns);
  FW_UNROLL
  for (int i = 0; i < 4; i++)
    cell.corners[i / 2][i % 2] = lanes_gather(table->values + i % 2, first + i / 2 * table->columns);
  return cell;
}

FW_KERNEL_INLINE lanes bh_between(lanes from, lanes to, lanes fraction) {
  return from + (to - from) * fraction;
}

FW_KERNEL_INLINE lanes bh_along_row(const struct bh_cell *cell, int row) {
  return bh_between(cell->corners[row][0], cell->corners[row][1], cell->across);
}

FW_KERNEL_INLINE struct bh_crossing bh_look_up_crossing(const struct bh_table *heights, lanes b,
                                                        lanes angle) {
  const struct bh_cell cell = bh_cell_at(heights, angle * REAL(BH_PATH_STEPS / (BH_PATH_ORDERS * M_PI)), b);
  const lanes before = bh_along_row(&cell, 0), after = bh_along_row(&cell, 1);
  const lanes height = bh_between(before, after, cell.down);
  const struct bh_crossing crossing = {(lane_mask)((height > 0) & (2 * height < b)),
                                       b * lanes_inverse(height), after - before};
  return crossing;
}

// A sample on a circle is one number: order + 1/r, with the sign of the direction, or 0 for a miss.
FW_KERNEL_INLINE lanes bh_pack_hit(const struct bh_hit *hit) {
  const lanes size = lanes_select(hit->order >= 0, hit->order + lanes_inverse(hit->radius), lanes_of(0));
  return lanes_select(hit->direction < 0, -size, size);
}

// Bilinear among samples of one order, and the nearest sample at an edge.
FW_KERNEL_INLINE struct bh_hit bh_resample_circles(const struct bh_view *view, const struct bh_table *circles,
                                                   const struct bh_ray *ray, lane_mask alive) {
  const lanes angle = bh_upper_angle(-ray->beta, lanes_abs(ray->alpha));
  struct bh_cell cell =
      bh_cell_at(circles, angle * (REAL(M_1_PI) * (real)circles->rows) - REAL(0.5), bh_impact_parameter(ray));
  const lane_mask is_left = cell.across < REAL(0.5);
  const lanes nearest =
      lanes_select(cell.down < REAL(0.5), lanes_select(is_left, cell.corners[0][0], cell.corners[0][1]),
                   lanes_select(is_left, cell.corners[1][0], cell.corners[1][1]));
  const lanes order = lanes_floor(lanes_abs(nearest));
  const lane_mask is_lit = alive & (nearest != 0);
  lane_mask is_smooth = is_lit;
  FW_UNROLL
  for (int i = 0; i < 4; i++) {
    const lanes inverse_radius = lanes_abs(cell.corners[i / 2][i % 2]) - order;
    is_smooth = is_smooth & (inverse_radius > 0) & (inverse_radius < 1);
    cell.corners[i / 2][i % 2] = inverse_radius;
  }
  const lanes blend = bh_between(bh_along_row(&cell, 0), bh_along_row(&cell, 1), cell.down);
  const lanes radius = lanes_inverse(lanes_select(is_smooth, blend, lanes_abs(nearest) - order));
  const struct bh_hit hit = {lanes_select(is_lit, order, lanes_of(-1)),
                             lanes_select(is_lit, lanes_min(radius, lanes_of(view->r_out)), lanes_of(0)),
                             nearest};
  return hit;
}
