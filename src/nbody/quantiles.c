#include "nbody/quantiles.h"

#include <math.h>
#include <stdbool.h>

// Moves the items below `limit` to the front, without a branch to mispredict. Returns how many they are.
static int64_t bring_forward(struct nbody_weighted *items, int64_t count, double limit) {
  int64_t below = 0;
  for (int64_t i = 0; i < count; i++) {
    const struct nbody_weighted item = items[i];
    items[i] = items[below];
    items[below] = item;
    below += item.value < limit;
  }
  return below;
}

static double weight_of(const struct nbody_weighted *items, int64_t count) {
  double weight = 0;
  for (int64_t i = 0; i < count; i++)
    weight += items[i].weight;
  return weight;
}

// `goals` holds weights, counted from `passed` before these items, and is overwritten with the values.
static void select_values(struct nbody_weighted *items, int64_t count, double passed, double *goals,
                          int goal_count) {
  // Pivots are scattered, so that no order of the input is slow.
  for (uint64_t scatter = (uint64_t)count; goal_count > 0;) {
    scatter = scatter * 6364136223846793005U + 1442695040888963407U;
    const double pivot = items[(scatter >> 33) % (uint64_t)count].value;
    const int64_t less = bring_forward(items, count, pivot);
    const int64_t equal = bring_forward(items + less, count - less, nextafter(pivot, INFINITY));
    const double below = passed + weight_of(items, less), through = below + weight_of(items + less, equal);
    int found = 0;
    while (less > 0 && found < goal_count && goals[found] <= below)
      found++;
    select_values(items, less, passed, goals, found);
    const bool is_last = less + equal == count || equal == 0; // the second where a value is not finite
    for (; found < goal_count && (is_last || goals[found] <= through); found++)
      goals[found] = pivot;
    items += less + equal;
    count -= less + equal;
    passed = through;
    goals += found;
    goal_count -= found;
  }
}

void nbody_find_quantiles(struct nbody_weighted *items, int64_t count, const double *fractions,
                          int fraction_count, double *values) {
  // Half of ten equal weights is reached at the fifth, however the sums round.
  const double total = weight_of(items, count) * (1 - 2e-9);
  for (int i = 0; i < fraction_count; i++)
    values[i] = fractions[i] * total;
  select_values(items, count, 0, values, fraction_count);
}

double nbody_median(struct nbody_weighted *items, int64_t count) {
  double median = 0;
  nbody_find_quantiles(items, count, &(double){0.5}, 1, &median);
  return median;
}
