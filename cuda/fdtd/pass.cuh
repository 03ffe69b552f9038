// Chooses the tiles of a pass, and launches it.
#pragma once

#include "cuda/core/status.h"
#include "cuda/fdtd/march.cuh"

static auto *pass_kernel(const fdtd_layout *layout) {
  if (layout->records[FDTD_H])
    return layout->is_flat[1] ? take_two_steps<true, true> : take_two_steps<false, true>;
  return layout->is_flat[1] ? take_two_steps<true, false> : take_two_steps<false, false>;
}

// The most cells of a layer that one of the tiles holds.
static int most_in_layer(const fdtd_layer *layer, int first, int step, int tiles, int length, int size) {
  int most = 0;
  for (int start = first; start < first + tiles * step; start += step)
    most = max(most, fdtd_layer_cells_below(layer, min(start + length, size)) -
                         fdtd_layer_cells_below(layer, start));
  return most;
}

static fdtd_tiling tiling_with(const fdtd_layout *layout, int rows) {
  fdtd_tiling tiling = {rows, {1, 1}, max(layout->own_first[1] - RIM_ROWS, 0)};
  const int width = (int)fw_round_up(layout->size[0], FDTD_SEGMENT), threads = rows * TILE_PACKS;
  tiling.tiles[0] += (int)fw_divide_up(max(width - TILE_PACKS * PACK, 0), TILE_STEP);
  tiling.psi_threads[0] =
      most_in_layer(&layout->layers[0], 0, TILE_STEP, tiling.tiles[0], TILE_PACKS * PACK, width) / PACK *
      rows;
  if (!layout->is_flat[1]) {
    const int end = min(layout->own_end[1] + RIM_ROWS, layout->size[1]), step = rows - 2 * RIM_ROWS;
    tiling.tiles[1] += (int)fw_divide_up(max(end - tiling.first_row - rows, 0), step);
    tiling.psi_threads[1] =
        most_in_layer(&layout->layers[1], tiling.first_row, step, tiling.tiles[1], rows, layout->size[1]) *
        TILE_PACKS;
  }
  tiling.psi_threads[2] = fdtd_layer_cells_below(&layout->layers[2], layout->size[2]) ? threads : 0;
  int packs = (STAGED_SLOTS + (layout->is_flat[1] ? 0 : TRADED_SLOTS) +
               COEFFICIENT_SLOTS * (layout->records[FDTD_H] ? 2 : 1)) *
              threads;
  for (int axis = 0; axis < 3; axis++) {
    tiling.psi_first[axis] = packs;
    packs += PSI_SLOTS * tiling.psi_threads[axis];
  }
  tiling.shared_bytes = packs * (int)sizeof(cells);
  return tiling;
}

// The tallest tiles that fit, and then the lowest that need no more of them.
static fw_status tile(const fw_device *device, const fdtd_layout *layout, fdtd_tiling **result) {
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
  *result = FW_NEW(device->arena, fdtd_tiling, 1);
  **result = tiling;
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

static fw_status pass(fw_stream *stream, const fdtd_layout *layout, const fdtd_tiling *tiling,
                      const void *from, void *to, int first, int end) {
  const int run = choose_run(layout, tiling, end - first);
  const dim3 blocks((unsigned)count_blocks(layout, tiling, end - first, run), layout->parts);
  pass_kernel(layout)<<<blocks, dim3(TILE_PACKS, tiling->rows), tiling->shared_bytes, FW_QUEUE(stream)>>>(
      *layout, *tiling, (const real *)from, (real *)to, first, end, run);
  return FW_LAUNCHED();
}
