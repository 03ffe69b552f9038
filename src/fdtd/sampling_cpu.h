// Samples patches on the CPU, where rows and cells that are clear of the walls share one stencil.
#pragma once

#include "fdtd/point_stages.h"
#include "fdtd/team_cpu.h"

// Without the values that have no share.
struct blend {
  struct fdtd_stencil stencil;
  int count;
};

static struct blend blend_at(const struct fdtd_layout *layout, const struct fdtd_patch *patch, int i, int j,
                             int k) {
  struct blend blend = {fdtd_stencil_of(layout, patch, (int[3]){i, j, k})};
  for (int corner = 0; corner < 8; corner++)
    if (blend.stencil.shares[corner] != 0) {
      blend.stencil.offsets[blend.count] = blend.stencil.offsets[corner];
      blend.stencil.shares[blend.count++] = blend.stencil.shares[corner];
    }
  return blend;
}

FW_INLINE void sample_run(const struct blend *blend, const real *from, real *to, int length) {
  const struct fdtd_stencil *stencil = &blend->stencil;
  for (int i = 0; length < FW_LANES && i < length; i++) {
    real sum = 0;
    for (int corner = 0; corner < blend->count; corner++)
      sum += stencil->shares[corner] * from[stencil->offsets[corner] + i];
    to[i] = sum;
  }
  for (int next = 0; length >= FW_LANES && next < length; next += FW_LANES) {
    const int i = (int)fw_min(next, length - FW_LANES);
    lanes sum = lanes_of(0);
    for (int corner = 0; corner < blend->count; corner++)
      sum += stencil->shares[corner] * lanes_load(from + stencil->offsets[corner] + i);
    fdtd_store(to + i, sum);
  }
}

// The points from `point` on along an axis that have the same shares, up to `end`.
FW_INLINE int count_alike(const struct fdtd_layout *layout, const struct fdtd_patch *patch, int axis,
                          int point, int end) {
  const int index = patch->first[axis] + point;
  return index < 0 ? 1 : (int)fw_max(fw_min(end - point, layout->size[axis] - 1 - index), 1);
}

// A patch's rows are counted through all its planes.
static void sample_rows(const struct fdtd_sampling *work, const struct fdtd_patch *patch, int64_t first,
                        int64_t end) {
  const struct fdtd_layout *layout = &work->layout;
  for (int64_t row = first, rows = 0; row < end; row += rows) {
    const int j = (int)(row % patch->count[1]), k = (int)(row / patch->count[1]);
    rows = fw_min(count_alike(layout, patch, 1, j, patch->count[1]), end - row);
    for (int i = 0, length = 0; i < patch->count[0]; i += length) {
      const struct blend blend = blend_at(layout, patch, i, j, k);
      length = count_alike(layout, patch, 0, i, patch->count[0]);
      for (int part = 0; part < layout->parts; part++)
        for (int64_t n = 0; n < rows; n++)
          sample_run(&blend, (const real *)work->state + part * layout->part + n * layout->row,
                     (real *)work->values + part * work->stride + patch->first_point +
                         (row + n) * patch->count[0] + i,
                     length);
    }
  }
}

static int64_t rows_before_thread(const struct fdtd_tiling *tiling, const struct fdtd_patch *patch,
                                  int thread, int threads) {
  if (!has_own_planes(tiling, thread, threads))
    return (int64_t)patch->count[1] * patch->count[2] * thread / threads;
  return patch->count[1] * fw_min(fw_max(tiling->cuts[2][thread] - patch->first[2], 0), patch->count[2]);
}

static void sample_share(const struct fdtd_tiling *tiling, const void *given, int thread, int threads) {
  const struct fdtd_sampling *work = given;
  for (const struct fdtd_patch *patch = work->patches; patch < work->patches + work->patch_count; patch++)
    sample_rows(work, patch, rows_before_thread(tiling, patch, thread, threads),
                rows_before_thread(tiling, patch, thread + 1, threads));
}

static fw_status sample(struct fw_stream *stream, const struct fdtd_tiling *tiling,
                        const struct fdtd_sampling *work) {
  if (work->points > 0)
    share_out(sample_share, tiling, work, threads_for(tiling, work->points / FW_LANES));
  return FW_OK;
}
