#include "fdtd/pass_cpu.h"
#include "fdtd/sampling_cpu.h"

enum { ITEMS_AHEAD = 6 };

static fw_status sum_energy(struct fw_stream *stream, const struct fdtd_tiling *tiling,
                            const struct fdtd_layout *layout, const void *state, double *sums) {
  const int first = layout->own_first[2], end = layout->own_end[2];
#pragma omp parallel for num_threads(tiling->threads)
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
} touches_of[STAGE_COUNT] = {
    [foresee_h_stage] = {TOUCHES_E | TOUCHES_H, TOUCHES_E},
    [add_first_increment_stage] = {TOUCHES_E},
    [hide_first_increment_stage] = {TOUCHES_H},
    [add_second_poles_stage] = {TOUCHES_E | TOUCHES_H},
    [recall_curl_stage] = {TOUCHES_H},
    [add_tensor_terms_stage] = {TOUCHES_E},
    [absorb_stage] = {TOUCHES_E | TOUCHES_H},
};

// Both kinds of entry start with their cell.
FW_INLINE struct fdtd_site site_of_item(const struct fdtd_listed *work, int64_t item) {
  const int32_t *cell =
      (const int32_t *)((const char *)work->list + (size_t)fdtd_entry_of(work, item) * work->entry_bytes);
  return fdtd_site_of(work, item, cell[0], cell[1], cell[2]);
}

FW_INLINE void call_item(const struct fdtd_listed *work, int64_t item, struct touches touches) {
  const struct fdtd_site site = site_of_item(work, item);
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

static int64_t listed_before_plane(const struct fdtd_listed *work, int plane) {
  int64_t low = 0, high = fdtd_listed_items(work);
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    if (site_of_item(work, middle).at[2] < plane)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// Lists and walls along x and y come plane by plane.
FW_INLINE int64_t items_before_thread(const struct fdtd_tiling *tiling, enum stage stage, const void *work,
                                      int64_t items, int thread, int threads) {
  const struct fdtd_wrap *wrap = work;
  if (has_own_planes(tiling, thread, threads)) {
    if (stage <= collect_pole_stage)
      return listed_before_plane(work, tiling->cuts[2][thread]);
    if (stage == wrap_stage && wrap->axis < 2)
      return items / wrap->layout.size[2] * tiling->cuts[2][thread];
  }
  return items * thread / threads;
}

#define DEFINE_STAGE(name, type)                                                                             \
  static void name##_share(const struct fdtd_tiling *tiling, const void *given, int thread, int threads) {   \
    const struct type work = *(const struct type *)given;                                                    \
    const int64_t items = type##_items(&work);                                                               \
    const int64_t end = items_before_thread(tiling, name##_stage, given, items, thread + 1, threads);        \
    const int64_t end_of_calls = tiling->is_cached ? 0 : end - ITEMS_AHEAD;                                  \
    for (int64_t item = items_before_thread(tiling, name##_stage, given, items, thread, threads);            \
         item < end; item++) {                                                                               \
      if (touches_of[name##_stage].own && item < end_of_calls)                                               \
        call_item((const void *)&work, item + ITEMS_AHEAD, touches_of[name##_stage]);                        \
      fdtd_##name(&work, item);                                                                              \
    }                                                                                                        \
  }                                                                                                          \
  static fw_status name(struct fw_stream *stream, const struct fdtd_tiling *tiling,                          \
                        const struct type *work) {                                                           \
    if (type##_items(work) > 0)                                                                              \
      share_out(name##_share, tiling, work, threads_for(tiling, type##_items(work)));                        \
    return FW_OK;                                                                                            \
  }
FDTD_STAGES(DEFINE_STAGE)

#define NAME_STAGE(name, type) name,
FW_DEFINE_KERNELS(fdtd_kernels) = {tile, run_as_team, pass, sample, sum_energy, FDTD_STAGES(NAME_STAGE)};
