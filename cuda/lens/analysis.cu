// The GPU's table of analysis kernels.
#include "cuda/core/status.h"
#include "cuda/lens/selection.cuh"
#include "cuda/lens/shares.cuh"
#include "lens/disc_bounds.h"

enum { THREADS = 128 };

static __global__
__launch_bounds__(SHARING_THREADS) void bound_each_disc(const __grid_constant__ lens_disc_list list) {
  const int64_t disc = (int64_t)blockIdx.x * 32 + threadIdx.x % 32;
  lens_bounds bounds = lens_bound_discs(&list, disc, my_share(list.envelope_count));
  if (add_shares(bounds) && disc < list.count) {
    list.slack[disc] = bounds.slack;
    list.curvature[disc] = bounds.curvature;
  }
}

static fw_status bound_discs(fw_stream *stream, const lens_disc_list *list) {
  bound_each_disc<<<fw_divide_up(list->count, 32), SHARING_THREADS, 0, FW_QUEUE(stream)>>>(*list);
  return FW_LAUNCHED();
}

static __global__ void summarise_each_place(const __grid_constant__ lens_sample_window window) {
  const int64_t place = (int64_t)blockIdx.x * THREADS + threadIdx.x;
  if (place >= window.rows * window.columns)
    return;
  lanes statistics[LENS_STATISTICS];
  lens_set_moments(window.values + place, window.sample_step, window.samples, statistics);
  select_percentiles(window.values + place, window.sample_step, window.samples, statistics);
  lens_store_statistics(&window, statistics, place / window.columns, place % window.columns, 1);
}

static fw_status summarise(fw_stream *stream, const lens_sample_window *window) {
  summarise_each_place<<<fw_divide_up(window->rows * window->columns, THREADS), THREADS, 0,
                         FW_QUEUE(stream)>>>(*window);
  return FW_LAUNCHED();
}

static __global__ void pack_each_sign(const __grid_constant__ lens_signs signs) {
  const int64_t row = blockIdx.x, column = (int64_t)blockIdx.y * THREADS + threadIdx.x;
  const bool is_inside = column < signs.columns;
  const uint32_t bits =
      __ballot_sync(~0U, is_inside && lens_is_negative(signs.values[row * signs.columns + column]));
  if (is_inside && threadIdx.x % 32 == 0)
    signs.bits[row * lens_sign_words(signs.columns) + column / 32] = bits;
}

static fw_status pack_signs(fw_stream *stream, const lens_signs *signs) {
  pack_each_sign<<<dim3(signs->rows, fw_divide_up(signs->columns, THREADS)), THREADS, 0, FW_QUEUE(stream)>>>(
      *signs);
  return FW_LAUNCHED();
}

FW_DEFINE_KERNELS(lens_analysis_kernels) = {bound_discs, summarise, pack_signs};
