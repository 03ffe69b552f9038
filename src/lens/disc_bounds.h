// How far from linear the deflection can be within a disc.
#pragma once

#include "core/slab.h"
#include "lens/analysis_kernels.h"
#include "lens/physics.h"

struct lens_bounds {
  lanes slack, curvature;
};

// What some of the envelopes add to the bounds of the discs from `first` on.
FW_KERNEL_INLINE struct lens_bounds lens_bound_discs(const struct lens_disc_list *list, int64_t first,
                                                     struct fw_slab envelopes) {
  const lanes at_x = lanes_load(list->x + first), at_y = lanes_load(list->y + first);
  const lanes radius = lanes_load(list->radius + first), nearness = lanes_load(list->nearness + first);
  const lanes zero = lanes_of(0), endless = lanes_of(HUGE_VAL);
  lanes slack = zero, curvature = zero;
  for (const struct lens_envelope *halo = list->envelopes + envelopes.first;
       halo < list->envelopes + envelopes.first + envelopes.count; halo++) {
    const lanes dx = at_x - halo->x, dy = at_y - halo->y;
    const lanes x = dx * halo->cosine + dy * halo->sine, y = dy * halo->cosine - dx * halo->sine;
    const lanes p2 = halo->q2 * x * x + y * y + (halo->q2_w2 + LENS_TINY), per_p = lanes_rsqrt(p2);
    // Without its core, p changes by no more than the distance moved; the core sets a floor.
    const lanes least_p = p2 * per_p - radius;
    const lanes least_p2 =
        lanes_max(lanes_select(least_p > 0, least_p * least_p, zero), lanes_of(halo->q2_w2));
    const lane_mask is_clear = least_p2 > 1e-30;
    const lanes per_least_p = lanes_rsqrt(lanes_select(is_clear, least_p2, lanes_of(1)));
    const lanes bend = lanes_select(
        is_clear, lanes_min(lanes_of(halo->inner), halo->outer * per_least_p) * per_least_p * per_least_p,
        endless);
    // Over a centre Taylor's bound fails, but the deflection itself is bounded.
    const lanes stray =
        lanes_min(0.5 * bend * radius * radius, 2 * halo->deflection + halo->inner * per_p * radius);
    const lanes ratio = lens_distance_ratio(halo->ratio_offset, halo->ratio_slope, nearness);
    slack += lanes_select(ratio == 0, zero, ratio * stray);
    curvature += lanes_select(ratio == 0, zero, ratio * bend);
  }
  const struct lens_bounds bounds = {slack, curvature};
  return bounds;
}
