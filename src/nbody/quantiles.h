// Weighted quantiles, without sorting.
#pragma once

#include <stdint.h>

struct nbody_weighted {
  double value, weight;
};

// For each rising fraction, the least value at which that much of all the weight is reached. Reorders the
// items, in time proportional to their number.
void nbody_find_quantiles(struct nbody_weighted *items, int64_t count, const double *fractions,
                          int fraction_count, double *values);

double nbody_median(struct nbody_weighted *items, int64_t count);
