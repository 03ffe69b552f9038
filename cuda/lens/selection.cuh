// Percentiles without sorting, for which a thread has no room.
#pragma once

#include "lens/statistics.h"

// Two of the values that enclose the sorted ones number `rank` and `rank` + 1.
struct lens_bracket {
  lanes low, high;
  lanes below, up_to; // how many values are below `low`, and not above `high`
  real rank;
};

FW_KERNEL_INLINE lane_mask lens_is_open(const struct lens_bracket *bracket) {
  return (bracket->up_to - bracket->below > 2) & (bracket->low < bracket->high);
}

// Interpolating in rank is quick where the values are spread evenly; halving gets through a long tail.
FW_KERNEL_INLINE lanes lens_pivot(const struct lens_bracket *bracket, int pass) {
  const lanes share = pass % 2
                          ? lanes_of(0.5)
                          : (bracket->rank + 0.5 - bracket->below) / (bracket->up_to - bracket->below - 1);
  const lanes pivot = bracket->low + share * (bracket->high - bracket->low);
  return lanes_select(pivot < bracket->high, pivot, bracket->low);
}

// One pass over the values narrows all three brackets, each to the values on one side of its pivot.
FW_KERNEL_INLINE void lens_narrow(const real *values, int64_t step, int64_t samples, int pass,
                                  struct lens_bracket *brackets) {
  lanes pivot[LENS_PERCENTILES], count[LENS_PERCENTILES], under[LENS_PERCENTILES], over[LENS_PERCENTILES];
  FW_UNROLL
  for (int i = 0; i < LENS_PERCENTILES; i++) {
    pivot[i] = lens_pivot(&brackets[i], pass);
    count[i] = lanes_of(0);
    under[i] = brackets[i].low;
    over[i] = brackets[i].high;
  }
  for (int64_t sample = 0; sample < samples; sample++) {
    const lanes value = lanes_load(values + sample * step);
    FW_UNROLL
    for (int i = 0; i < LENS_PERCENTILES; i++) {
      const lane_mask is_under = value <= pivot[i];
      count[i] += lanes_select(is_under, lanes_of(1), lanes_of(0));
      under[i] = lanes_select(is_under & (value > under[i]), value, under[i]);
      over[i] = lanes_select((is_under == 0) & (value < over[i]), value, over[i]);
    }
  }
  FW_UNROLL
  for (int i = 0; i < LENS_PERCENTILES; i++) {
    struct lens_bracket *bracket = &brackets[i];
    const lane_mask is_open = lens_is_open(bracket), is_between = is_open & (count[i] == bracket->rank + 1);
    const lane_mask rises = is_open & (count[i] <= bracket->rank),
                    falls = is_open & (count[i] > bracket->rank + 1);
    bracket->low = lanes_select(is_between, under[i], lanes_select(rises, over[i], bracket->low));
    bracket->high = lanes_select(is_between, over[i], lanes_select(falls, under[i], bracket->high));
    bracket->below = lanes_select(is_between, count[i] - 1, lanes_select(rises, count[i], bracket->below));
    bracket->up_to = lanes_select(is_between, count[i] + 1, lanes_select(falls, count[i], bracket->up_to));
  }
}

static __device__ void select_percentiles(const real *values, int64_t step, int64_t samples,
                                          lanes *statistics) {
  lanes least = *values, most = least;
  for (int64_t sample = 0; sample < samples; sample++) {
    least = lanes_min(values[sample * step], least);
    most = lanes_max(values[sample * step], most);
  }
  lens_bracket brackets[LENS_PERCENTILES];
  FW_UNROLL
  for (int i = 0; i < LENS_PERCENTILES; i++)
    brackets[i] = {least, isnan(statistics[LENS_MEAN]) ? least : most, 0, (real)samples,
                   floor(lens_rank_of(i, samples))};
  for (int pass = 0; lens_is_open(&brackets[0]) || lens_is_open(&brackets[1]) || lens_is_open(&brackets[2]);
       pass++)
    lens_narrow(values, step, samples, pass, brackets);
  FW_UNROLL
  for (int i = 0; i < LENS_PERCENTILES; i++)
    lens_set_percentile(i, samples, brackets[i].low, brackets[i].high, statistics);
}
