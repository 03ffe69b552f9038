// One step with its poles, from one copy of the state to the other. A thread takes a run of cells along z,
// and works out for itself the H of its neighbours along x and y.
#pragma once

#include "fdtd/materials_stages.h"

enum { STEP_THREADS = 128, STEP_RUN = 8 };

static __device__ fdtd_vector new_h_before(fdtd_site site, int axis, const void *state) {
  return site.at[axis]-- > 0 ? fdtd_midway_h(site, state, nullptr) : fdtd_zero_vector();
}

static __global__ void __launch_bounds__(STEP_THREADS, FW_BY_PRECISION(8, 5))
    take_one_step(const __grid_constant__ fdtd_listed work, unsigned blocks_in_plane, int first, int end) {
  const fdtd_layout *layout = &work.layout;
  const unsigned width = (unsigned)fw_round_up(layout->size[0], FDTD_SEGMENT);
  const unsigned cell = blockIdx.x % blocks_in_plane * STEP_THREADS + threadIdx.x;
  const int start = first + (int)(blockIdx.x / blocks_in_plane) * STEP_RUN;
  fdtd_site site = {layout, {(int)(cell % width), (int)(cell / width), start}, (int)blockIdx.y};
  fw_await_earlier_kernels();
  if (site.at[1] >= layout->size[1])
    return;
  fdtd_vector before[3];
  before[2] = new_h_before(site, 2, work.state);
  for (; site.at[2] < min(start + STEP_RUN, end); site.at[2]++) {
    const int64_t segment =
        fdtd_first_segment(layout, site.at[1], site.at[2]) + (unsigned)site.at[0] / FDTD_SEGMENT;
    const int entry = work.poles.entries ? work.poles.entries[segment] : -1;
    FDTD_EACH (axis, 2)
      before[axis] = new_h_before(site, axis, work.state);
    const fdtd_vector h = fdtd_midway_h(site, work.state, work.scratch);
    fdtd_slopes slopes;
    FDTD_EACH (axis, 3)
      FDTD_EACH (k, 2)
        slopes.of[axis][k] =
            fdtd_slope(FDTD_E, h.of[(axis + 1 + k) % 3], before[axis].of[(axis + 1 + k) % 3]);
    fdtd_vector e = fdtd_site_step(site, work.state, FDTD_E,
                                   fdtd_coming_curl(site, slopes, work.state, FDTD_E, work.scratch), 1);
    if (entry >= 0)
      fdtd_step_poles(&work, ((const fdtd_special *)work.list)[entry], site,
                      fdtd_site_load(site, work.state, FDTD_E), &e);
    fdtd_site_store(site, work.scratch, FDTD_H, h);
    fdtd_site_store(site, work.scratch, FDTD_E, e);
    before[2] = h;
  }
}

static fw_status step_once(fw_stream *stream, const fdtd_tiling *tiling, const fdtd_listed *dispersive,
                           int first, int end) {
  const fdtd_layout *layout = &dispersive->layout;
  const unsigned in_plane =
      (unsigned)fw_divide_up(fw_round_up(layout->size[0], FDTD_SEGMENT) * layout->size[1], STEP_THREADS);
  const dim3 blocks(in_plane * (unsigned)fw_divide_up(end - first, STEP_RUN), layout->parts);
  return fw_launch_early(take_one_step, blocks, STEP_THREADS, 0, stream, *dispersive, in_plane, first, end);
}
