#include "lens/disc_bounds.h"
#include "lens/statistics.h"

static fw_status bound_discs(struct fw_stream *stream, const struct lens_disc_list *list) {
#pragma omp parallel for schedule(static)
  for (int64_t first = 0; first < list->count; first += FW_LANES)
    lens_bound_discs(list, first, (int)fw_min(FW_LANES, list->count - first));
  return FW_OK;
}

// Each place's values are read many times, so they are first gathered into the cache.
static fw_status summarise(struct fw_stream *stream, const struct lens_sample_window *window) {
  const int64_t vectors = fw_divide_up(window->columns, FW_LANES);
#pragma omp parallel
  {
    FW_LOCAL_ARENA(arena);
    real *gathered = FW_NEW(&arena, real, window->samples * FW_LANES);
#pragma omp for schedule(dynamic, 8)
    for (int64_t vector = 0; vector < window->rows * vectors; vector++) {
      const int64_t row = vector / vectors, column = vector % vectors * FW_LANES;
      for (int64_t sample = 0; sample < window->samples; sample++)
        memcpy(gathered + sample * FW_LANES,
               window->values + sample * window->sample_step + row * window->columns + column, sizeof(lanes));
      lens_store_summary(window, gathered, FW_LANES, row, column,
                         (int)fw_min(FW_LANES, window->columns - column));
    }
  }
  return FW_OK;
}

FW_DEFINE_KERNELS(lens_analysis_kernels) = {bound_discs, summarise};
