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

// 1/r at a crossing: that of the horizon if the ray was captured before, and 0 if it has escaped. Each stage
// is taken for the whole flight, and is short enough for a core to overlap its vectors.
FW_KERNEL_INLINE void bh_find_nearness(const struct bh_view *view, const struct bh_spoke *spokes,
                                       const lanes *b, int order, lanes *nearness) {
  struct bh_ray rays[BH_FLIGHT];
  struct bh_curve curves[BH_FLIGHT];
  lanes times[BH_FLIGHT];
  lane_mask escapes[BH_FLIGHT];
  for (int i = 0; i < BH_FLIGHT; i++)
    rays[i] = bh_ray_at(view, b[i] * spokes[i].alpha, b[i] * spokes[i].beta);
  for (int i = 0; i < BH_FLIGHT; i++) {
    const struct bh_times crossings = bh_crossing_times(view, &rays[i], bh_crosses_plane(&rays[i]));
    times[i] = crossings.first + (real)order * crossings.period;
  }
  for (int i = 0; i < BH_FLIGHT; i++) {
    curves[i] = bh_curve_at(&rays[i], times[i], bh_crosses_plane(&rays[i]));
    escapes[i] = bh_crosses_plane(&rays[i]) & bh_escapes(view, &rays[i]);
  }
  for (int i = 0; i < BH_FLIGHT; i++) {
    const struct bh_crossing crossing = bh_crossing_on(view, curves[i], escapes[i]);
    nearness[i] = lanes_select(crossing.exists, lanes_inverse(crossing.radius),
                               lanes_select(escapes[i], lanes_of(0), lanes_of(1 / view->horizon)));
  }
}

// Two values of b, and by how much the nearness there exceeds that of an edge.
struct bh_bracket {
  lanes low, low_excess, high, high_excess;
};

FW_KERNEL_INLINE struct bh_bracket bh_narrowed(struct bh_bracket wider, lanes b, lanes excess) {
  const struct bh_bracket bracket = {
      lanes_select(excess > 0, b, wider.low), lanes_select(excess > 0, excess, wider.low_excess),
      lanes_select(excess > 0, wider.high, b), lanes_select(excess > 0, wider.high_excess, excess)};
  return bracket;
}

FW_KERNEL_INLINE lanes bh_secant(struct bh_bracket ends) {
  return ends.low +
         (ends.high - ends.low) * ends.low_excess * lanes_inverse(ends.low_excess - ends.high_excess);
}

FW_KERNEL_INLINE void bh_find_edges(const struct bh_rings *task, int64_t row, int64_t first) {
  const int order = (int)(row / 2 % BH_SAMPLED_ORDERS);
  if (!(task->orders >> order))
    return;
  const struct bh_view view = bh_view_of(task->scenes + row / 2 / BH_SAMPLED_ORDERS);
  const real radius = row % 2 ? view.r_out : view.r_in, target = 1 / radius;
  const struct bh_bracket widest = {lanes_of(view.cosine / 4), lanes_of(1), lanes_of(radius + 8),
                                    lanes_of(-target)};
  struct bh_spoke spokes[BH_FLIGHT];
  struct bh_bracket brackets[BH_FLIGHT];
  for (int i = 0; i < BH_FLIGHT; i++) {
    spokes[i] = bh_spoke_at(&view, &task->directions, first + i * FW_LANES);
    brackets[i] = widest;
  }
  for (int step = 0; step < bh_bisections(order); step++) {
    lanes b[BH_FLIGHT], nearness[BH_FLIGHT];
    for (int i = 0; i < BH_FLIGHT; i++)
      b[i] = lanes_normal_sqrt(brackets[i].low * brackets[i].high);
    bh_find_nearness(&view, spokes, b, order, nearness);
    for (int i = 0; i < BH_FLIGHT; i++)
      brackets[i] = bh_narrowed(brackets[i], b[i], nearness[i] - target);
  }
  for (int i = 0; i < BH_FLIGHT; i++)
    lanes_store((real *)task->edges + row * task->directions.count + first + i * FW_LANES,
                2 * lanes_half_log_ratio(bh_secant(brackets[i]), lanes_of(1)), FW_LANES);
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

// Where a ring and the ends of its share lie, by bh_ring_position.
struct bh_ring {
  int order;
  real before, middle, after;
};

// The trapezoid rule: a ring stands for half a step to each side, within the disk.
FW_KERNEL_INLINE struct bh_ring bh_ring_at(const struct bh_rings *task, int number) {
  const int order = bh_order_of_ring(task, number);
  const real index = (real)(number - task->first_ring[order]);
  const real steps = (real)(task->first_ring[order + 1] - task->first_ring[order] - 1);
  const struct bh_ring ring = {order, bh_ring_position(index - REAL(0.5), steps),
                               bh_ring_position(index, steps), bh_ring_position(index + REAL(0.5), steps)};
  return ring;
}

// Returns b on a ring, and in `visible` the width in ln b that it stands for. `edges` are those of its spoke.
FW_KERNEL_INLINE lanes bh_place_sample(const struct bh_ring *ring, const real *edges, int directions,
                                       lanes *visible) {
  const lanes inner = lanes_load(edges + 2 * ring->order * directions);
  const lanes span = lanes_load(edges + (2 * ring->order + 1) * directions) - inner;
  const lanes from = inner + span * ring->before, to = inner + span * ring->after;
  *visible = span * (ring->after - ring->before);
  for (int lower = 0; lower < ring->order; lower++) {
    const lanes hidden = lanes_min(to, lanes_load(edges + (2 * lower + 1) * directions)) -
                         lanes_max(from, lanes_load(edges + 2 * lower * directions));
    if (lanes_any(hidden > 0))
      *visible *= lanes_select(hidden > 0, lanes_max(1 - hidden / (to - from), lanes_of(0)), lanes_of(1));
  }
  return lanes_exp(inner + span * ring->middle);
}

FW_KERNEL_INLINE void bh_sample_rings(const struct bh_rings *task, int64_t row, int64_t first) {
  const int rings = task->first_ring[BH_SAMPLED_ORDERS], directions = task->directions.count;
  const int64_t scene = row / rings;
  const struct bh_ring ring = bh_ring_at(task, (int)(row % rings));
  const struct bh_view view = bh_view_of(task->scenes + scene);
  const real *edges = (const real *)task->edges + scene * BH_SAMPLED_ORDERS * 2 * directions + first;
  struct bh_spoke spokes[BH_FLIGHT];
  struct bh_gas gas[BH_FLIGHT];
  lanes b[BH_FLIGHT], visible[BH_FLIGHT], nearness[BH_FLIGHT], g[BH_FLIGHT], light[BH_FLIGHT];
  for (int i = 0; i < BH_FLIGHT; i++) {
    spokes[i] = bh_spoke_at(&view, &task->directions, first + i * FW_LANES);
    b[i] = bh_place_sample(&ring, edges + i * FW_LANES, directions, &visible[i]);
  }
  bh_find_nearness(&view, spokes, b, ring.order, nearness);
  for (int i = 0; i < BH_FLIGHT; i++) {
    const lanes r = lanes_inverse(lanes_max(nearness[i], lanes_of(1 / view.r_out)));
    gas[i] = bh_gas_at(&view, lanes_max(r, lanes_of(view.r_in)));
  }
  // Near spin 1, rounding can move a sample onto an orbit that could not have sent it. No true g passes
  // sqrt 3.
  for (int i = 0; i < BH_FLIGHT; i++)
    g[i] = lanes_min(
        lanes_max(bh_redshift_factor(&view, &gas[i], -view.sine * b[i] * spokes[i].alpha), lanes_of(0)),
        lanes_of(REAL(1.7321)));
  for (int i = 0; i < BH_FLIGHT; i++)
    light[i] =
        g[i] * g[i] * g[i] *
        (task->is_thermal ? g[i] * bh_thermal_flux(&view, &gas[i]) : bh_line_emissivity(&view, &gas[i]));
  for (int i = 0; i < BH_FLIGHT; i++) {
    const int64_t at = row * directions + first + i * FW_LANES;
    const lanes area = lanes_select(visible[i] > 0, b[i] * b[i] * visible[i] * spokes[i].width, lanes_of(0));
    const lanes shift =
        task->is_thermal
            ? lanes_half_log_ratio(lanes_max(light[i], lanes_of(REAL(1e-35))), lanes_of(1)) * REAL(0.5)
            : g[i];
    lanes_store((real *)task->shifts + at, shift, FW_LANES);
    lanes_store((real *)task->weights + at, task->is_thermal ? area : area * light[i], FW_LANES);
  }
}
