#include "blackhole/bins.h"
#include "blackhole/pixels.h"
#include "core/counts.h"
#include "cuda/core/status.h"

enum { WARP = 32, THREADS = 128, WARPS = THREADS / WARP, FEWEST_BLOCKS = FW_BY_PRECISION(10, 5) };

static __device__ real sum_over_warp(real value) {
  for (int distance = WARP / 2; distance > 0; distance /= 2)
    value += __shfl_down_sync(~0U, value, distance);
  return value;
}

// A warp takes one strip.
template <bh_method method, bool is_plain, bool is_stacked = false>
static __global__ void __launch_bounds__(THREADS, is_stacked ? FEWEST_BLOCKS * 4 / 5 : FEWEST_BLOCKS)
    trace_strips(const __grid_constant__ bh_pixels task, const __grid_constant__ bh_camera camera,
                 unsigned strips_per_row, unsigned strips) {
  const unsigned strip = blockIdx.x * WARPS + threadIdx.x / WARP, lane = threadIdx.x % WARP;
  if (strip >= strips)
    return;
  const int row = strip / strips_per_row, first = strip % strips_per_row * BH_STRIP;
  const int end = min(first + BH_STRIP, (int)task.columns);
  bh_camera turned = camera;
  const int screen_row = is_stacked ? bh_turn_to_row(&task, row, &turned) : row;
  bh_intensities sums = {0, 0};
#pragma unroll 1
  for (int column = first + lane; column < end; column += WARP)
    bh_fill_pixels(&task, is_stacked ? &turned : &camera, method, is_plain, row, screen_row, column, &sums);
  if (!task.strip_fluxes)
    return;
  if (__any_sync(~0U, sums.line > 0 || sums.bolometric > 0))
    sums = {sum_over_warp(sums.line), sum_over_warp(sums.bolometric)};
  if (lane == 0)
    reinterpret_cast<double2 *>(task.strip_fluxes)[strip] = {sums.line, sums.bolometric};
}

static fw_status trace(fw_stream *stream, const bh_pixels *task) {
  static constexpr decltype(&trace_strips<BH_ANALYTIC, true>) kernels[][2] = {
      {trace_strips<BH_ANALYTIC, false>, trace_strips<BH_ANALYTIC, true>},
      {trace_strips<BH_PIXEL, false>, trace_strips<BH_PIXEL, true>},
      {trace_strips<BH_TABLE, false>, trace_strips<BH_TABLE, true>},
      {trace_strips<BH_CIRCLE, false>, trace_strips<BH_CIRCLE, true>}};
  const int64_t strips_per_row = fw_divide_up(task->columns, BH_STRIP), strips = task->rows * strips_per_row;
  const auto kernel = !task->stack.scenes        ? kernels[task->method][bh_is_plain(task)]
                      : task->method == BH_PIXEL ? trace_strips<BH_PIXEL, false, true>
                                                 : trace_strips<BH_ANALYTIC, false, true>;
  kernel<<<fw_divide_up(strips, WARPS), THREADS, 0, FW_QUEUE(stream)>>>(*task, bh_camera_of(task),
                                                                        strips_per_row, strips);
  return FW_LAUNCHED();
}

#define DEFINE_KERNEL(name, type, width)                                                                     \
  static __global__ void name##_kernel(const __grid_constant__ type task, int64_t rows, int64_t columns) {   \
    const int64_t call = (int64_t)blockIdx.x * THREADS + threadIdx.x;                                        \
    if (call < rows * columns)                                                                               \
      bh_##name(&task, call / columns, call % columns);                                                      \
  }                                                                                                          \
  static fw_status name(fw_stream *stream, const type *task, int64_t rows, int64_t columns) {                \
    name##_kernel<<<fw_divide_up(rows *columns, THREADS), THREADS, 0, FW_QUEUE(stream)>>>(*task, rows,       \
                                                                                          columns);          \
    return FW_LAUNCHED();                                                                                    \
  }
BH_GRID_KERNELS(DEFINE_KERNEL)

FW_DEFINE_KERNELS(blackhole_kernels) = {trace, BH_GRID_KERNELS(BH_KERNEL_NAME)};
