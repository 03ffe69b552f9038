// Direct sums at listed pixels and points, in double precision.
#pragma once

#include "cuda/lens/tile_memory.cuh"

// A list of pixels is short, so the warps of a block share the halos of 32 pixels.
enum { REDO_WARPS = 8, REDO_BLOCKS = 1024 };

static __global__ __launch_bounds__(32 * REDO_WARPS) void redo_listed(GRID_CONSTANT lens_pass pass,
                                                                      GRID_CONSTANT lens_pixel_list list) {
  constexpr int WANTS = LENS_DEFLECTION | LENS_HESSIAN;
  __shared__ lens_sum shares[REDO_WARPS][32];
  const int64_t count = list.count_on_device ? *list.count_on_device : list.count;
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  if (list.tally && blockIdx.x == 0 && threadIdx.x == 0)
    *list.tally = count;
  for (int64_t first = blockIdx.x * 32; first < count; first += gridDim.x * 32) {
    int64_t column, row;
    lens_key_pixel(&pass.grid, list.keys[fw_min(first + lane, count - 1)], &column, &row);
    const lens_coordinate x = lens_coordinate_of(pass.x[column]), y = lens_coordinate_of(pass.y[row]);
    lens_sum sum = {};
    for (int term = warp; term < pass.term_count; term += REDO_WARPS)
      lens_add_terms(&pass.terms[term], 1, &x, 0, &y, 1, WANTS, &sum);
    shares[warp][lane] = sum;
    __syncthreads();
    if (warp == 0 && first + lane < count) {
      for (int other = 1; other < REDO_WARPS; other++)
        for (int field = 0; field < LENS_FIELDS; field++)
          sum.field[field] += shares[other][lane].field[field];
      lens_store(&sum, &pass.outputs, 1, WANTS, (row - pass.first_row) * pass.grid.columns + column, 1);
    }
    __syncthreads();
  }
}

static fw_status redo_pixels(fw_stream *stream, const lens_pass *pass, const lens_pixel_list *list) {
  redo_listed<<<REDO_BLOCKS, 32 * REDO_WARPS, 0, FW_QUEUE(stream)>>>(*pass, *list);
  return FW_LAUNCHED();
}

static __global__ __launch_bounds__(LENS_POINT_BLOCK) void sum_at_points(GRID_CONSTANT lens_point_list list) {
  const int64_t point = (int64_t)blockIdx.x * LENS_POINT_BLOCK + threadIdx.x;
  if (point >= list.count)
    return;
  const lens_coordinate x = lens_coordinate_of(list.x[point]), y = lens_coordinate_of(list.y[point]);
  const real nearness = list.nearness[point];
  lens_sum plane = {}, sum = {};
  for (const lens_term *term = list.terms; term < list.terms + list.term_count; term++) {
    lens_add_terms(term, 1, &x, 0, &y, 1, LENS_EVERYTHING, &plane);
    if (term->ends_plane)
      lens_move_plane(&plane, lens_term_ratio(term, nearness), &sum);
  }
  lens_store(&sum, &list.outputs, 1 / lens_term_ratio(list.terms, nearness), LENS_EVERYTHING, point, 1);
}

static fw_status fill_points(fw_stream *stream, const lens_point_list *list) {
  sum_at_points<<<fw_divide_up(list->count, LENS_POINT_BLOCK), LENS_POINT_BLOCK, 0, FW_QUEUE(stream)>>>(
      *list);
  return FW_LAUNCHED();
}
