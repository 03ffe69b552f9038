// Chooses the tiles of a pass, and launches it.
#pragma once

#include "cuda/core/status.h"
#include "cuda/fdtd/march.cuh"

template <bool IS_MAGNETIC> static auto *pass_kernel_of(const fdtd_layout *layout) {
  if (layout->idle)
    return layout->idle == FDTD_EVEN_IDLE ? take_two_steps<true, IS_MAGNETIC, FDTD_EVEN_IDLE>
                                          : take_two_steps<true, IS_MAGNETIC, FDTD_ODD_IDLE>;
  return layout->is_flat[1] ? take_two_steps<true, IS_MAGNETIC, FDTD_NONE_IDLE>
                            : take_two_steps<false, IS_MAGNETIC, FDTD_NONE_IDLE>;
}

static auto *pass_kernel(const fdtd_layout *layout) {
  return layout->indices[FDTD_H].records ? pass_kernel_of<true>(layout) : pass_kernel_of<false>(layout);
}

// The most cells of a layer that one of the tiles holds.
static int most_in_layer(const fdtd_layer *layer, int first, int step, int tiles, int length, int size) {
  int most = 0;
  for (int start = first; start < first + tiles * step; start += step)
    most = max(most, fdtd_layer_cells_below(layer, min(start + length, size)) -
                         fdtd_layer_cells_below(layer, max(start, 0)));
  return most;
}

// Tiles start a pack before the row, so that each writes whole sectors of 32 bytes. One that two blocks share
// must be read from memory first, unless they meet in the cache: that costs a fifth of the speed.
static fdtd_tiling tiling_with(const fdtd_layout *layout, int rows) {
  const int width = (int)fw_round_up(layout->size[0], FDTD_SEGMENT), threads = rows * TILE_PACKS;
  const int length = TILE_PACKS * PACK;
  fdtd_tiling tiling = {
      rows, {1, 1}, 1, {width > length ? -PACK : 0, max(layout->own_first[1] - RIM_ROWS, 0)}};
  tiling.tiles[0] += (int)fw_divide_up(max(width - tiling.first[0] - length, 0), TILE_STEP);
  tiling.psi_threads[0] =
      most_in_layer(&layout->layers[0], tiling.first[0], TILE_STEP, tiling.tiles[0], length, width) / PACK *
      rows;
  if (!layout->is_flat[1]) {
    const int end = min(layout->own_end[1] + RIM_ROWS, layout->size[1]), step = rows - 2 * RIM_ROWS;
    tiling.tiles[1] += (int)fw_divide_up(max(end - tiling.first[1] - rows, 0), step);
    tiling.psi_threads[1] =
        most_in_layer(&layout->layers[1], tiling.first[1], step, tiling.tiles[1], rows, layout->size[1]) *
        TILE_PACKS;
  }
  tiling.psi_threads[2] = fdtd_layer_cells_below(&layout->layers[2], layout->size[2]) ? threads : 0;
  int packs = (STAGED_SLOTS + (layout->is_flat[1] ? 0 : TRADED_SLOTS) +
               COEFFICIENT_SLOTS * (layout->indices[FDTD_H].records ? 2 : 1)) *
              threads;
  for (int axis = 0; axis < 3; axis++) {
    tiling.psi_first[axis] = packs;
    packs += PSI_SLOTS * tiling.psi_threads[axis];
  }
  tiling.shared_bytes = packs * (int)sizeof(cells);
  return tiling;
}

// The tallest tiles that fit, and then the lowest that need no more of them.
static fw_status tile(const fw_device *device, const fdtd_layout *layout, const fdtd_errands *errands,
                      const fdtd_tiling **result) {
  int most_bytes = 0, blocks = 0;
  FW_CUDA_TRY(cudaDeviceGetAttribute(&most_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device->index));
  cudaFuncAttributes attributes;
  FW_CUDA_TRY(cudaFuncGetAttributes(&attributes, pass_kernel(layout)));
  most_bytes -= (int)attributes.sharedSizeBytes;
  const int fewest_rows = 2 * RIM_ROWS + 2;
  fdtd_tiling tiling = tiling_with(layout, layout->is_flat[1] ? (int)FLAT_ROWS : (int)MOST_TILE_ROWS);
  while (!layout->is_flat[1] && tiling.rows > fewest_rows) {
    const fdtd_tiling lower = tiling_with(layout, tiling.rows - 2);
    if (tiling.shared_bytes <= most_bytes && lower.tiles[1] > tiling.tiles[1])
      break;
    tiling = lower;
  }
  FW_CUDA_TRY(
      cudaFuncSetAttribute(pass_kernel(layout), cudaFuncAttributeMaxDynamicSharedMemorySize, most_bytes));
  FW_CUDA_TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, pass_kernel(layout),
                                                            tiling.rows * TILE_PACKS, tiling.shared_bytes));
  tiling.resident_blocks = max(blocks, 1) * device->multiprocessors;
  // A block then starts about when the one below it ends, and finds the planes that they share in the cache.
  const int tiles = tiling.tiles[0] * tiling.tiles[1];
  tiling.band =
      (int)fw_divide_up(tiles, max((tiles + tiling.resident_blocks / 2) / tiling.resident_blocks, 1));
  *result = &(*FW_NEW(device->arena, fdtd_tiling, 1) = tiling);
  return FW_OK;
}

static int64_t count_blocks(const fdtd_layout *layout, const fdtd_tiling *tiling, int planes, int run) {
  const int64_t layers = fw_divide_up(planes, run * (layout->is_flat[1] ? tiling->rows : 1));
  return layers * tiling->tiles[0] * tiling->tiles[1];
}

// Long runs recompute less. Short ones fill the last wave of blocks better, and keep neighbouring tiles in
// step, so that their rims meet in the cache.
static int choose_run(const fdtd_layout *layout, const fdtd_tiling *tiling, int planes) {
  int best = 1;
  int64_t least = INT64_MAX;
  for (int run = 1; run <= min(planes, (int)LONGEST_RUN); run++) {
    const int64_t waves =
        fw_divide_up(count_blocks(layout, tiling, planes, run) * layout->parts, tiling->resident_blocks);
    const int64_t turns = waves * (run + 4);
    best = turns < least ? run : best;
    least = fw_min(least, turns);
  }
  return best;
}

static fw_status pass(fw_stream *stream, const fdtd_tiling *tiling, const fdtd_layout *layout,
                      const fdtd_errands *errands, const void *from, void *to, int first, int end) {
  const int run = choose_run(layout, tiling, end - first);
  const dim3 blocks((unsigned)count_blocks(layout, tiling, end - first, run), layout->parts);
  return fw_launch_early(pass_kernel(layout), blocks, dim3(TILE_PACKS, tiling->rows), tiling->shared_bytes,
                         stream, *layout, *tiling, (const real *)from, (real *)to, first, end, run);
}
