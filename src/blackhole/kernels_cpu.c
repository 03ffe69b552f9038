#include "blackhole/bins.h"
#include "blackhole/pixels.h"
#include "core/counts.h"

FW_INLINE void trace_strip(const struct bh_pixels *task, struct bh_camera *camera, enum bh_method method,
                           bool is_plain, int64_t strip) {
  const int64_t strips = fw_divide_up(task->columns, BH_STRIP), first = strip % strips * BH_STRIP;
  const int row = (int)(strip / strips),
            screen_row = task->stack.scenes ? bh_turn_to_row(task, row, camera) : row;
  struct bh_intensities sums = {0};
  for (int64_t column = first; column < fw_min(first + BH_STRIP, task->columns);
       column += bh_vectors_at_once(method) * FW_LANES)
    bh_fill_pixels(task, camera, method, is_plain, row, screen_row, (int)column, &sums);
  double fluxes[2] = {0, 0};
  for (int lane = 0; lane < FW_LANES; lane++) {
    fluxes[0] += (double)sums.line[lane];
    fluxes[1] += (double)sums.bolometric[lane];
  }
  if (task->strip_fluxes)
    memcpy(task->strip_fluxes + 2 * strip, fluxes, sizeof fluxes);
}

static fw_status trace(struct fw_stream *stream, const struct bh_pixels *given) {
  const int64_t strips = given->rows * fw_divide_up(given->columns, BH_STRIP);
#pragma omp parallel
  {
    // Copies, which the stores to the maps cannot alias.
    const struct bh_pixels task = *given;
    struct bh_camera camera = bh_camera_of(&task);
#pragma omp for schedule(dynamic, 16)
    for (int64_t strip = 0; strip < strips; strip++) {
      if (task.method == BH_ANALYTIC && bh_is_plain(&task))
        trace_strip(&task, &camera, BH_ANALYTIC, true, strip);
      else if (task.method == BH_ANALYTIC)
        trace_strip(&task, &camera, BH_ANALYTIC, false, strip);
      else if (task.method == BH_PIXEL)
        trace_strip(&task, &camera, BH_PIXEL, false, strip);
      else if (task.method == BH_TABLE)
        trace_strip(&task, &camera, BH_TABLE, false, strip);
      else
        trace_strip(&task, &camera, BH_CIRCLE, false, strip);
    }
  }
  return FW_OK;
}

#define DEFINE_KERNEL(name, type, width)                                                                     \
  static fw_status name(struct fw_stream *stream, const struct type *task, int64_t rows, int64_t columns) {  \
    const int64_t calls = fw_divide_up(columns, width);                                                      \
    _Pragma("omp parallel for schedule(dynamic, 16)") for (int64_t call = 0; call < rows * calls; call++)    \
        bh_##name(task, call / calls, call % calls * (width));                                               \
    return FW_OK;                                                                                            \
  }
BH_GRID_KERNELS(DEFINE_KERNEL)

FW_DEFINE_KERNELS(blackhole_kernels) = {trace, BH_GRID_KERNELS(BH_KERNEL_NAME)};
