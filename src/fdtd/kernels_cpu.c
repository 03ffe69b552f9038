// The front of a pulse is full of subnormal numbers, so every loop here flushes them.
#include "fdtd/materials_stages.h"
#include "fdtd/pass_cpu.h"
#include "fdtd/point_stages.h"

enum { ITEMS_WORTH_THREADS = 1000, ITEMS_AHEAD = 6 };

static fw_status sum_energy(struct fw_stream *stream, const struct fdtd_layout *layout, const void *state,
                            double *sums) {
  const int first = layout->own_first[2], end = layout->own_end[2];
#pragma omp parallel for if ((end - first) * layout->plane > 6 * CELLS_WORTH_THREADS)
  for (int z = first; z < end; z++) {
    const unsigned mode = lanes_flush_underflow();
    double_lanes sum = {0};
    for (int part = 0; part < layout->parts; part++)
      for (int y = layout->own_first[1]; y < layout->own_end[1]; y++)
        for (int x = 0; x < layout->size[0]; x += FW_LANES)
          sum += LANES_CONVERT(fdtd_site_energy((struct fdtd_site){layout, {x, y, z}, part}, state),
                               double_lanes);
    sums[z - first] = 0;
    for (int lane = 0; lane < FW_LANES; lane++)
      sums[z - first] += sum[lane];
    lanes_restore_underflow(mode);
  }
  return FW_OK;
}

#define NUMBER_STAGE(name, type) name##_stage,
enum stage { FDTD_STAGES(NUMBER_STAGE) STAGE_COUNT };

// The fields that a stage touches at each segment of its list, and one plane beyond. Segments lie far apart,
// so the processor cannot guess.
enum { TOUCHES_E = 1, TOUCHES_H = 2 };
static const struct touches {
  unsigned own, beyond;
  bool lists_specials;
} touches_of[STAGE_COUNT] = {
    [foresee_h_stage] = {TOUCHES_E | TOUCHES_H, TOUCHES_E},
    [add_first_increment_stage] = {TOUCHES_E, 0, true},
    [hide_first_increment_stage] = {TOUCHES_H},
    [add_second_poles_stage] = {TOUCHES_E | TOUCHES_H, 0, true},
    [recall_curl_stage] = {TOUCHES_H, 0, true},
    [add_second_tensor_stage] = {TOUCHES_E, 0, true},
};

FW_INLINE void call_item(const struct fdtd_listed *work, int64_t item, struct touches touches) {
  const int64_t entry = fdtd_entry_of(work, item);
  const struct fdtd_special *special = (const struct fdtd_special *)work->list + entry;
  const struct fdtd_segment *segment = (const struct fdtd_segment *)work->list + entry;
  const struct fdtd_site site = touches.lists_specials
                                    ? fdtd_site_of(work, item, special->x, special->y, special->z)
                                    : fdtd_site_of(work, item, segment->x, segment->y, segment->z);
  const int64_t beyond = site.at[2] + 1 < work->layout.size[2] ? work->layout.plane : 0;
  FDTD_EACH (i, 2)
    FDTD_EACH (c, 3) {
      const real *values =
          (const real *)work->state + fdtd_site_offset(site, (enum fdtd_field)i) + c * work->layout.pitch;
      if (touches.own >> i & 1)
        lanes_prefetch(values);
      if (touches.beyond >> i & 1)
        lanes_prefetch(values + beyond);
    }
}

// The loop is a function apart, so that a short one can run without the cost of a parallel region.
#define DEFINE_STAGE(name, type)                                                                             \
  static void name##_items(const struct type *given, int64_t first, int64_t end) {                           \
    const unsigned mode = lanes_flush_underflow();                                                           \
    const struct type work = *given;                                                                         \
    for (int64_t item = first; item < end; item++) {                                                         \
      if (touches_of[name##_stage].own && item + ITEMS_AHEAD < end)                                          \
        call_item((const void *)&work, item + ITEMS_AHEAD, touches_of[name##_stage]);                        \
      fdtd_##name(&work, item);                                                                              \
    }                                                                                                        \
    lanes_restore_underflow(mode);                                                                           \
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
