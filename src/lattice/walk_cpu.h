// The CPU's loop over sites: threads take planes, and a vector takes one site of each patch.
#pragma once

#include "lattice/sites.h"

typedef void site_work(const struct site *site, const void *operands, lanes *sums);

static void leave_partials(const struct lattice_launch *launch, int z, int t,
                           double_lanes totals[][LATTICE_SUMS]) {
  const struct lattice_layout *layout = &launch->layout;
  for (int member = 0; member < launch->batch; member++)
    for (int k = 0; k < LATTICE_SUMS; k++) {
      double total = 0;
      for (int lane = 0; lane < layout->patch_count; lane++)
        total += totals[member][k][lane];
      launch->partials[lattice_partials_of_plane(layout, member, z, t) * LATTICE_SUMS + k] = total;
    }
}

FW_INLINE void add_to_totals(const struct site *site, const lanes *sums, double_lanes *totals) {
  const int *size = site->layout->size;
  const lane_mask is_original = LANES_CONVERT((unwrapped_coordinates(site, LATTICE_X) < size[LATTICE_X]) &
                                                  (unwrapped_coordinates(site, LATTICE_Y) < size[LATTICE_Y]),
                                              lane_mask);
  for (int k = 0; k < LATTICE_SUMS; k++)
    totals[k] += LANES_CONVERT(lanes_select(is_original, sums[k], lanes_of(0)), double_lanes);
}

static void visit_plane(const struct lattice_launch *launch, const void *operands, site_work *work, int z,
                        int t) {
  const int row_sites = launch->layout.stored[LATTICE_X] / 2;
  double_lanes totals[LATTICE_MOST_BATCH][LATTICE_SUMS];
  if (launch->partials)
    memset(totals, 0, (size_t)launch->batch * sizeof totals[0]);
  for (int y = 0; y < launch->layout.stored[LATTICE_Y]; y++)
    for (int number = y * row_sites; number < (y + 1) * row_sites; number++)
      for (int member = 0; member < launch->batch; member++) {
        const struct site site = site_in_plane(launch, number, y, z, t, member);
        lanes sums[LATTICE_SUMS];
        FW_UNROLL
        for (int k = 0; k < LATTICE_SUMS; k++)
          sums[k] = lanes_of(0);
        work(&site, operands, sums);
        if (launch->partials)
          add_to_totals(&site, sums, totals[member]);
      }
  if (launch->partials)
    leave_partials(launch, z, t, totals);
}

enum { MOST_UNTHREADED_VISITS = 64 }; // whose hops take about 20 microseconds

static fw_status visit_region(const struct lattice_launch *launch, const void *operands, site_work *work) {
  const struct lattice_region region = launch->region;
  const int planes = region.z_count * region.t_count;
  const int64_t visits = (int64_t)planes * launch->layout.plane_sites * launch->batch;
#pragma omp parallel for if (visits > MOST_UNTHREADED_VISITS)
  for (int plane = 0; plane < planes; plane++)
    visit_plane(launch, operands, work, region.z + plane % region.z_count * region.z_step,
                region.t + plane / region.z_count * region.t_step);
  return FW_OK;
}

#define LATTICE_KERNEL(name, operands_type, has_sums, single_blocks, double_blocks)                          \
  static void name##_work(const struct site *site, const void *operands, lanes *sums) {                      \
    name##_at(site, (const struct operands_type *)operands, sums);                                           \
  }                                                                                                          \
  static fw_status name##_over_sites(const struct lattice_launch *launch, const void *operands) {            \
    return visit_region(launch, operands, name##_work);                                                      \
  }
