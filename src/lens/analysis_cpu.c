#include "lens/disc_bounds.h"
#include "lens/statistics.h"

static fw_status bound_discs(struct fw_stream *stream, const struct lens_disc_list *list) {
#pragma omp parallel for schedule(static)
  for (int64_t first = 0; first < list->count; first += FW_LANES) {
    const struct lens_bounds bounds =
        lens_bound_discs(list, first, (struct fw_slab){0, list->envelope_count});
    const int count = (int)fw_min(FW_LANES, list->count - first);
    lanes_store(list->slack + first, bounds.slack, count);
    lanes_store(list->curvature + first, bounds.curvature, count);
  }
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

static fw_status pack_signs(struct fw_stream *stream, const struct lens_signs *signs) {
  const int64_t words = lens_sign_words(signs->columns);
#pragma omp parallel for
  for (int64_t row = 0; row < signs->rows; row++)
    for (int64_t word = 0; word < words; word++) {
      const double *values = signs->values + row * signs->columns + 32 * word;
      const int count = (int)fw_min(32, signs->columns - 32 * word);
      uint32_t bits = 0;
#pragma omp simd reduction(| : bits)
      for (int bit = 0; bit < count; bit++)
        bits |= (uint32_t)lens_is_negative(values[bit]) << bit;
      signs->bits[row * words + word] = bits;
    }
  return FW_OK;
}

FW_DEFINE_KERNELS(lens_analysis_kernels) = {bound_discs, summarise, pack_signs};
