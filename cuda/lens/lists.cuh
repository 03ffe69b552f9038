// Direct sums at listed pixels and points, in double precision.
#pragma once

#include "cuda/lens/shares.cuh"
#include "cuda/lens/tile_memory.cuh"

enum { REDO_BLOCKS = 1024 };

static __global__ __launch_bounds__(SHARING_THREADS) void redo_listed(GRID_CONSTANT lens_pass pass,
                                                                      GRID_CONSTANT lens_pixel_list list) {
  constexpr int WANTS = LENS_DEFLECTION | LENS_HESSIAN;
  const int64_t count = list.count_on_device ? *list.count_on_device : list.count;
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  if (list.tally && blockIdx.x == 0 && threadIdx.x == 0)
    *list.tally = count;
  for (int64_t first = blockIdx.x * 32; first < count; first += gridDim.x * 32) {
    int64_t column, row;
    lens_key_pixel(&pass.grid, list.keys[fw_min(first + lane, count - 1)], &column, &row);
    const lens_coordinate x = lens_coordinate_of(pass.x[column]), y = lens_coordinate_of(pass.y[row]);
    lens_sum sum = {};
    for (int term = warp; term < pass.term_count; term += SHARING_WARPS)
      lens_add_term(&pass.terms[term], &x, &y, 1, WANTS, &sum);
    if (add_shares(sum) && first + lane < count)
      lens_store(&sum, &pass.outputs, 1, WANTS, (row - pass.first_row) * pass.grid.columns + column, 1);
  }
}

static fw_status redo_pixels(fw_stream *stream, const lens_pass *pass, const lens_pixel_list *list) {
  redo_listed<<<REDO_BLOCKS, SHARING_THREADS, 0, FW_QUEUE(stream)>>>(*pass, *list);
  return FW_LAUNCHED();
}

static __global__ __launch_bounds__(SHARING_THREADS,
                                    2) void sum_at_points(GRID_CONSTANT lens_point_list list) {
  const int64_t point = (int64_t)blockIdx.x * 32 + threadIdx.x % 32;
  const lens_coordinate x = lens_coordinate_of(list.x[point]), y = lens_coordinate_of(list.y[point]);
  const real nearness = list.nearness[point];
  const fw_slab mine = my_share(list.term_count);
  const lens_term *end = list.terms + mine.first + mine.count;
  lens_sum plane = {}, sum = {};
  for (const lens_term *term = list.terms + mine.first; term < end; term++) {
    lens_add_term(term, &x, &y, 1, LENS_EVERYTHING, &plane);
    if (term->ends_plane || term + 1 == end)
      lens_move_plane(&plane, lens_term_ratio(term, nearness), &sum);
  }
  if (add_shares(sum) && point < list.count)
    lens_store(&sum, &list.outputs, 1 / lens_term_ratio(list.terms, nearness), LENS_EVERYTHING, point, 1);
}

static fw_status fill_points(fw_stream *stream, const lens_point_list *list) {
  sum_at_points<<<fw_divide_up(list->count, 32), SHARING_THREADS, 0, FW_QUEUE(stream)>>>(*list);
  return FW_LAUNCHED();
}
