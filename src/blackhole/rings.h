// Samples for integrals over the whole image of a disk.
//
// Along a line from the center of the screen the radius of each crossing grows with b. So each order's image
// is one interval of b, whose ends bisection finds. Samples then lie exactly on the disk's edges, however
// thin the image, and what the lower orders hide is an overlap of intervals.
#pragma once

#include "blackhole/emission.h"
#include "blackhole/kerr.h"

// A line from the center: its unit vector, and the angle that it stands for.
struct bh_spoke {
  lanes alpha, beta, width;
};

// Spokes crowd towards the alpha axis, where the flat image of an inclined disk lies.
FW_KERNEL_INLINE struct bh_spoke bh_spoke_at(const struct bh_view *view,
                                             const struct bh_directions *directions, int64_t first) {
  const lanes cosine = lanes_load_doubles(directions->cosines + first);
  const lanes sine = lanes_load_doubles(directions->sines + first);
  const lanes rise = (1 - view->cosine) * sine * sine, height = sine * (view->cosine + rise);
  const lanes norm = lanes_rsqrt(cosine * cosine + height * height);
  const lanes turning = (cosine * cosine * (view->cosine + 3 * rise) + sine * height) * norm * norm;
  const struct bh_spoke spoke = {cosine * norm, height * norm,
                                 turning * (REAL(2 * M_PI) / (real)directions->count)};
  return spoke;
}

// 1/r at a crossing: that of the horizon if the ray was captured before, and 0 if it has escaped.
FW_KERNEL_INLINE lanes bh_nearness(const struct bh_view *view, const struct bh_spoke *spoke, lanes b,
                                   int order) {
  const struct bh_ray ray = bh_ray_at(view, b * spoke->alpha, b * spoke->beta);
  const lane_mask alive = bh_crosses_plane(&ray), escapes = alive & bh_escapes(view, &ray);
  const struct bh_times times = bh_crossing_times(view, &ray, alive);
  const struct bh_crossing crossing =
      bh_crossing_at(view, &ray, times.first + (real)order * times.period, escapes, alive);
  return lanes_select(crossing.exists, lanes_inverse(crossing.radius),
                      lanes_select(escapes, lanes_of(0), lanes_of(1 / view->horizon)));
}

FW_KERNEL_INLINE void bh_find_edges(const struct bh_rings *task, int64_t row, int64_t first) {
  const int order = (int)(row / 2 % BH_SAMPLED_ORDERS);
  if (!(task->orders >> order))
    return;
  const struct bh_view view = bh_view_of(task->scenes + row / 2 / BH_SAMPLED_ORDERS);
  const struct bh_spoke spoke = bh_spoke_at(&view, &task->directions, first);
  const real radius = row % 2 ? view.r_out : view.r_in, target = 1 / radius;
  lanes low = lanes_of(view.cosine / 4), high = lanes_of(radius + 8);
  lanes low_excess = lanes_of(1), high_excess = lanes_of(-target);
  for (int step = 0; step < bh_bisections(order); step++) {
    const lanes b = lanes_normal_sqrt(low * high), excess = bh_nearness(&view, &spoke, b, order) - target;
    low = lanes_select(excess > 0, b, low);
    low_excess = lanes_select(excess > 0, excess, low_excess);
    high = lanes_select(excess > 0, high, b);
    high_excess = lanes_select(excess > 0, high_excess, excess);
  }
  // A secant does the rest.
  const lanes b = low + (high - low) * low_excess * lanes_inverse(low_excess - high_excess);
  lanes_store((real *)task->edges + row * task->directions.count + first,
              2 * lanes_half_log_ratio(b, lanes_of(1)), FW_LANES);
}

FW_KERNEL_INLINE int bh_order_of_ring(const struct bh_rings *task, int ring) {
  int order = 0;
  FW_UNROLL
  for (int next = 1; next < BH_SAMPLED_ORDERS; next++)
    order += ring >= task->first_ring[next];
  return order;
}

// From 0 to 1 across the image in ln b. Rings crowd towards the inner edge, where g and the flux change
// fastest.
FW_KERNEL_INLINE real bh_ring_position(real index, real steps) {
  const real even = index < 0 ? 0 : index > steps ? 1 : index / steps;
  return even * (REAL(0.25) + REAL(0.75) * even);
}

// The trapezoid rule: a ring stands for half a step to each side, within the disk.
FW_KERNEL_INLINE void bh_sample_rings(const struct bh_rings *task, int64_t row, int64_t first) {
  const int rings = task->first_ring[BH_SAMPLED_ORDERS], ring = (int)(row % rings);
  const int order = bh_order_of_ring(task, ring), directions = task->directions.count;
  const int64_t scene = row / rings;
  const struct bh_view view = bh_view_of(task->scenes + scene);
  const struct bh_spoke spoke = bh_spoke_at(&view, &task->directions, first);
  const real *edges = (const real *)task->edges + scene * BH_SAMPLED_ORDERS * 2 * directions + first;
  const lanes inner = lanes_load(edges + 2 * order * directions);
  const lanes outer = lanes_load(edges + (2 * order + 1) * directions);
  const real index = (real)(ring - task->first_ring[order]);
  const real steps = (real)(task->first_ring[order + 1] - task->first_ring[order] - 1);
  const lanes span = outer - inner, log_b = inner + span * bh_ring_position(index, steps);
  const real before = bh_ring_position(index - REAL(0.5), steps),
             after = bh_ring_position(index + REAL(0.5), steps);
  const lanes from = inner + span * before, to = inner + span * after;
  lanes visible = span * (after - before);
  for (int lower = 0; lower < order; lower++) {
    const lanes hidden = lanes_min(to, lanes_load(edges + (2 * lower + 1) * directions)) -
                         lanes_max(from, lanes_load(edges + 2 * lower * directions));
    visible *= lanes_select(hidden > 0, lanes_max(1 - hidden / (to - from), lanes_of(0)), lanes_of(1));
  }

  const lanes b = lanes_exp(log_b), area = lanes_select(span > 0, b * b * visible * spoke.width, lanes_of(0));
  const lanes nearness = lanes_max(bh_nearness(&view, &spoke, b, order), lanes_of(1 / view.r_out));
  const struct bh_gas gas = bh_gas_at(&view, lanes_max(lanes_inverse(nearness), lanes_of(view.r_in)));
  // Near spin 1, rounding can move a sample onto an orbit that could not have sent it. No true g passes
  // sqrt 3.
  const lanes g =
      lanes_min(lanes_max(bh_redshift_factor(&view, &gas, -view.sine * b * spoke.alpha), lanes_of(0)),
                lanes_of(REAL(1.7321)));
  lanes shift = g, weight = area;
  if (task->is_thermal) {
    const lanes fourth_power = lanes_max(g * g * g * g * bh_thermal_flux(&view, &gas), lanes_of(REAL(1e-35)));
    shift = lanes_half_log_ratio(fourth_power, lanes_of(1)) * REAL(0.5);
  } else {
    weight *= g * g * g * bh_line_emissivity(&view, &gas);
  }
  lanes_store((real *)task->shifts + row * directions + first, shift, FW_LANES);
  lanes_store((real *)task->weights + row * directions + first, weight, FW_LANES);
}
