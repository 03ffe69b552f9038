#include "image/range.h"

#include "core/counts.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 4096, MOST_SAMPLES = 1 << 16 };

static int compare(const void *first, const void *second) {
  const double a = *(const double *)first, b = *(const double *)second;
  return (a > b) - (a < b);
}

static double span(double low, double high, bool is_log) {
  return is_log ? log(high) - log(low) : high / 2 - low / 2;
}

fw_status image_find_range(struct image_plane *plane, struct image_range *range) {
  FW_LOCAL_ARENA(arena);
  const int64_t rows = fw_min(plane->rows, MOST_ROWS);
  const int64_t stride = fw_divide_up(rows * plane->columns, MOST_SAMPLES) | 1; // odd, to meet all columns
  double *values = FW_NEW(&arena, double, plane->columns), *samples = FW_NEW(&arena, double, MOST_SAMPLES);
  double low = INFINITY, high = -INFINITY;
  int64_t count = 0, until_sample = 0;
  for (int64_t row = 0; row < rows; row++) {
    FW_TRY(image_read_rows(plane, row * plane->rows / rows, 1, range->is_log, values));
    for (int64_t i = 0; i < plane->columns; i++) {
      if (!isfinite(values[i]) || (range->is_log && values[i] == 0))
        continue;
      low = values[i] < low ? values[i] : low;
      high = values[i] > high ? values[i] : high;
      if (until_sample-- == 0) {
        samples[count++] = values[i];
        until_sample = stride - 1;
      }
    }
  }
  if (count == 0)
    return fw_refuse("%s has no finite values%s to take a range from", plane->dataset,
                     range->is_log ? " but 0" : "");
  qsort(samples, (size_t)count, sizeof *samples, compare);
  const double inner_low = samples[count / 100], inner_high = samples[count - 1 - count / 100];
  const double share = span(inner_low, inner_high, range->is_log) / span(low, high, range->is_log);
  const bool has_outliers = share > 0 && share < 0.2;
  range->low = has_outliers ? inner_low : low;
  range->high = has_outliers ? inner_high : high;
  return FW_OK;
}
