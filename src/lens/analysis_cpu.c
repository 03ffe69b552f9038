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

// Batcher's merge exchange, whose comparisons do not depend on the values, so that it sorts every lane at
// once.
static void sort_lanes(real *values, int64_t count) {
  int64_t top = 1;
  while (2 * top < count)
    top *= 2;
  for (int64_t run = top; run > 0; run /= 2)
    for (int64_t span = top, first = 0, distance = run; distance > 0;
         distance = span - run, span /= 2, first = run)
      for (int64_t i = first; i + distance < count; i += (i + 1) & (run - 1) ? 1 : run + 1) {
        real *low = values + i * FW_LANES, *high = low + distance * FW_LANES;
        const lanes one = lanes_load(low), other = lanes_load(high);
        lanes_store(low, lanes_select(one < other, one, other), FW_LANES);
        lanes_store(high, lanes_select(one < other, other, one), FW_LANES);
      }
}

static void summarise_lanes(real *values, int64_t samples, lanes *statistics) {
  lens_set_moments(values, FW_LANES, samples, statistics);
  sort_lanes(values, samples);
  for (int i = 0; i < LENS_PERCENTILES; i++) {
    const int64_t below = (int64_t)lens_rank_of(i, samples), above = fw_min(below + 1, samples - 1);
    lens_set_percentile(i, samples, lanes_load(values + below * FW_LANES),
                        lanes_load(values + above * FW_LANES), statistics);
  }
}

// Each place's values are read many times, so they are first gathered into the cache.
static fw_status summarise(struct fw_stream *stream, const struct lens_sample_window *window) {
  const int64_t vectors = fw_divide_up(window->columns, FW_LANES);
#pragma omp parallel
  {
    FW_LOCAL_ARENA(arena);
    real *gathered = FW_NEW(&arena, real, (window->samples + 1) * FW_LANES);
    gathered += -(uintptr_t)gathered % sizeof(lanes) / sizeof(real); // so that no vector straddles two lines
#pragma omp for schedule(dynamic, 8)
    for (int64_t vector = 0; vector < window->rows * vectors; vector++) {
      const int64_t row = vector / vectors, column = vector % vectors * FW_LANES;
      for (int64_t sample = 0; sample < window->samples; sample++)
        memcpy(gathered + sample * FW_LANES,
               window->values + sample * window->sample_step + row * window->columns + column, sizeof(lanes));
      lanes statistics[LENS_STATISTICS];
      summarise_lanes(gathered, window->samples, statistics);
      lens_store_statistics(window, statistics, row, column, (int)fw_min(FW_LANES, window->columns - column));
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
