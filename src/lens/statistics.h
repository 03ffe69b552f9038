// Mean, deviation and percentiles over samples, as numpy gives them. A back end finds the values
// on either side of a percentile.
#pragma once

#include "core/lanes.h"
#include "lens/analysis_kernels.h"

enum { LENS_PERCENTILES = LENS_STATISTICS - LENS_P16 };

// The values are `step` apart.
FW_KERNEL_INLINE void lens_set_moments(const real *values, int64_t step, int64_t samples, lanes *statistics) {
  lanes sum = lanes_of(0), squares = sum;
  for (int64_t sample = 0; sample < samples; sample++)
    sum += lanes_load(values + sample * step);
  const lanes mean = sum / (real)samples;
  for (int64_t sample = 0; sample < samples; sample++) {
    const lanes deviation = lanes_load(values + sample * step) - mean;
    squares += deviation * deviation;
  }
  statistics[LENS_MEAN] = mean;
  statistics[LENS_STD] = lanes_sqrt(squares / (real)samples);
}

// A percentile's place among the sorted values, from 0.
FW_KERNEL_INLINE real lens_rank_of(int percentile, int64_t samples) {
  const real shares[LENS_PERCENTILES] = {0.16, 0.5, 0.84};
  return (real)(samples - 1) * shares[percentile];
}

// The mean must be set: one NaN among the values makes it, and so every statistic, NaN.
FW_KERNEL_INLINE void lens_set_percentile(int percentile, int64_t samples, lanes below, lanes above,
                                          lanes *statistics) {
  const real rank = lens_rank_of(percentile, samples);
  const lanes mean = statistics[LENS_MEAN];
  statistics[LENS_P16 + percentile] =
      lanes_select(lanes_abs(mean) >= 0, below + (rank - floor(rank)) * (above - below), mean);
}

// Those of `count` places in a row.
FW_KERNEL_INLINE void lens_store_statistics(const struct lens_sample_window *window, const lanes *statistics,
                                            int64_t row, int64_t column, int count) {
  FW_UNROLL
  for (int i = 0; i < LENS_STATISTICS; i++)
    lanes_store(window->to[i] + row * window->row_step + column, statistics[i], count);
}
