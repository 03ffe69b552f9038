#include "fdtd/materials_stages.h"
#include "fdtd/pass_cpu.h"
#include "fdtd/point_stages.h"

enum { ITEMS_WORTH_THREADS = 1000 };

static fw_status sum_energy(struct fw_stream *stream, const struct fdtd_layout *layout, const void *state,
                            double *sums) {
  const int first = layout->own_first[2], end = layout->own_end[2];
#pragma omp parallel for if ((end - first) * layout->plane > 6 * CELLS_WORTH_THREADS)
  for (int z = first; z < end; z++) {
    const unsigned mode = fdtd_flush_underflow();
    double_lanes sum = {0};
    for (int part = 0; part < layout->parts; part++)
      for (int y = layout->own_first[1]; y < layout->own_end[1]; y++)
        for (int x = 0; x < layout->size[0]; x += FW_LANES)
          sum += LANES_CONVERT(fdtd_site_energy((struct fdtd_site){layout, {x, y, z}, part}, state),
                               double_lanes);
    sums[z - first] = 0;
    for (int lane = 0; lane < FW_LANES; lane++)
      sums[z - first] += sum[lane];
    fdtd_restore_underflow(mode);
  }
  return FW_OK;
}

// The loop is a function apart, so that a short one can run without the cost of a parallel region.
#define DEFINE_STAGE(name, type)                                                                             \
  static void name##_items(const struct type *given, int64_t first, int64_t end) {                           \
    const unsigned mode = fdtd_flush_underflow();                                                            \
    const struct type work = *given;                                                                         \
    for (int64_t item = first; item < end; item++)                                                           \
      fdtd_##name(&work, item);                                                                              \
    fdtd_restore_underflow(mode);                                                                            \
  }                                                                                                          \
  static fw_status name(struct fw_stream *stream, const struct type *work) {                                 \
    const int64_t items = type##_items(work);                                                                \
    if (items >= ITEMS_WORTH_THREADS) {                                                                      \
      _Pragma("omp parallel") name##_items(work, items *omp_get_thread_num() / omp_get_num_threads(),        \
                                           items * (omp_get_thread_num() + 1) / omp_get_num_threads());      \
    } else if (items > 0) {                                                                                  \
      name##_items(work, 0, items);                                                                          \
    }                                                                                                        \
    return FW_OK;                                                                                            \
  }
FDTD_STAGES(DEFINE_STAGE)

#define NAME_STAGE(name, type) name,
FW_DEFINE_KERNELS(fdtd_kernels) = {tile, pass, sum_energy, FDTD_STAGES(NAME_STAGE)};
