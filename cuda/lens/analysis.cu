// A thread for each disc, and for each place that samples are summarised at.
#include "cuda/core/status.h"
#include "lens/disc_bounds.h"
#include "lens/statistics.h"

enum { THREADS = 128 };

static __global__ void bound_each_disc(const __grid_constant__ lens_disc_list list) {
  const int64_t disc = (int64_t)blockIdx.x * THREADS + threadIdx.x;
  if (disc < list.count)
    lens_bound_discs(&list, disc, 1);
}

static fw_status bound_discs(fw_stream *stream, const lens_disc_list *list) {
  bound_each_disc<<<fw_divide_up(list->count, THREADS), THREADS, 0, FW_QUEUE(stream)>>>(*list);
  return FW_LAUNCHED();
}

static __global__ void summarise_each_place(const __grid_constant__ lens_sample_window window) {
  const int64_t place = (int64_t)blockIdx.x * THREADS + threadIdx.x;
  if (place < window.rows * window.columns)
    lens_store_summary(&window, window.values + place, window.sample_step, place / window.columns,
                       place % window.columns, 1);
}

static fw_status summarise(fw_stream *stream, const lens_sample_window *window) {
  summarise_each_place<<<fw_divide_up(window->rows * window->columns, THREADS), THREADS, 0,
                         FW_QUEUE(stream)>>>(*window);
  return FW_LAUNCHED();
}

FW_DEFINE_KERNELS(lens_analysis_kernels) = {bound_discs, summarise};
