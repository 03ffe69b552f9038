// From the rings' samples to line profiles and spectra.
#pragma once

#include "blackhole/rings.h"
#include "core/counts.h"

// g across a sample's cell, in bins: `low` plus two uniform spreads, one along the ring and one across it.
struct bh_spread {
  double low, wide, narrow;
};

FW_KERNEL_INLINE double bh_lesser(double a, double b) {
  return a < b ? a : b;
}

FW_KERNEL_INLINE double bh_greater(double a, double b) {
  return a > b ? a : b;
}

// Adds the spread of the cell between two neighbors, whose g differ from the sample's by `before` and
// `after`. Its mean is that of the parabola through the three; on an edge of the disk one of them is the
// sample itself.
FW_KERNEL_INLINE void bh_widen(struct bh_spread *spread, double before, double after, bool is_edge) {
  const double width = fabs(after - before) / 2;
  spread->low += (before + after) * (is_edge ? 1. / 4 : 1. / 24) - width / 2;
  spread->narrow = bh_lesser(spread->wide, width);
  spread->wide = bh_greater(spread->wide, width);
}

// The share of the cell that lies below an edge.
FW_KERNEL_INLINE double bh_share_below(const struct bh_spread *spread, double edge) {
  const double rise = edge - spread->low, fall = spread->wide + spread->narrow - rise;
  if (rise <= 0 || fall <= 0)
    return rise > 0;
  if (rise < spread->narrow)
    return rise * rise / (2 * spread->wide * spread->narrow);
  if (fall < spread->narrow)
    return 1 - fall * fall / (2 * spread->wide * spread->narrow);
  return (rise - spread->narrow / 2) / spread->wide;
}

// Each ring has bins of its own, and each of those one thread, so the sums need no atomics and have a fixed
// order.
FW_KERNEL_INLINE void bh_bin_redshifts(const struct bh_rings *task, int64_t row, int64_t phase) {
  const int ring = (int)(row % task->first_ring[BH_SAMPLED_ORDERS]), stride = BH_BIN_PHASES / BH_PHASE_WIDTH;
  const int order = bh_order_of_ring(task, ring), directions = task->directions.count;
  const real *g = (const real *)task->shifts + row * directions;
  const real *weights = (const real *)task->weights + row * directions;
  const real *inner = ring > task->first_ring[order] ? g - directions : g;
  const real *outer = ring + 1 < task->first_ring[order + 1] ? g + directions : g;
  double *photon_flux = task->photon_flux + row * task->columns;
  double *energy_flux = task->energy_flux + row * task->columns;
  const double bins = (double)task->columns, per_g = 1 / task->bin_width;
  double total = 0, outside = 0;
  for (int k = 0; k < directions; k++) {
    const double weight = (double)weights[k];
    if (weight == 0)
      continue;
    struct bh_spread spread = {((double)g[k] - task->first_g) * per_g, 0, 0};
    const int before = k ? k - 1 : directions - 1, after = k + 1 < directions ? k + 1 : 0;
    bh_widen(&spread, (double)(inner[k] - g[k]) * per_g, (double)(outer[k] - g[k]) * per_g,
             inner == g || outer == g);
    bh_widen(&spread, (double)(g[before] - g[k]) * per_g, (double)(g[after] - g[k]) * per_g, false);
    const double high = spread.low + spread.wide + spread.narrow;
    int bin = (int)bh_lesser(bh_greater(spread.low, 0), bins);
    bin += ((int)phase - bin) & (stride - 1);
    for (double below = bh_share_below(&spread, bin); bin <= high && bin < task->columns; bin += stride) {
      const double above = bh_share_below(&spread, bin + 1), share = bh_greater(above - below, 0);
      const double middle = (bh_greater(bin, spread.low) + bh_lesser(bin + 1, high)) / 2;
      photon_flux[bin] += weight * share;
      energy_flux[bin] += weight * share * (task->first_g + middle * task->bin_width);
      below = stride == 1 ? above : bh_share_below(&spread, bin + stride);
    }
    total += weight * (double)g[k];
    if (spread.low < 0 || high >= bins)
      outside += weight * (double)g[k] * (1 - (bh_share_below(&spread, bins) - bh_share_below(&spread, 0)));
  }
  if (phase == 0) {
    task->totals[2 * row] = total;
    task->totals[2 * row + 1] = outside;
  }
}

// Bin j stands for ln(g T/T0) = BH_HOTTEST - j BH_COOLING. No disk is hotter, and colder gas adds nothing.
#define BH_HOTTEST 1.
#define BH_COOLING (1. / 128)

// A sample is shared among three bins by a quadratic B-spline. A spectrum then costs one exponential for each
// bin and energy, however many samples there are.
FW_KERNEL_INLINE void bh_bin_temperatures(const struct bh_rings *task, int64_t scene, int64_t group) {
  const int64_t rings = task->first_ring[BH_SAMPLED_ORDERS], directions = task->directions.count;
  const int64_t first = scene * rings + group * BH_RINGS_PER_GROUP;
  const int64_t end = fw_min(first + BH_RINGS_PER_GROUP, (scene + 1) * rings);
  double *areas =
      task->group_areas + (scene * fw_divide_up(rings, BH_RINGS_PER_GROUP) + group) * BH_TEMPERATURES;
  for (int64_t sample = first * directions; sample < end * directions; sample++) {
    const double area = (double)((const real *)task->weights)[sample];
    const double position = (BH_HOTTEST - (double)((const real *)task->shifts)[sample]) / BH_COOLING;
    if (!(area > 0 && position > 1 && position < BH_TEMPERATURES - 2))
      continue;
    const int bin = (int)floor(position + 0.5);
    const double offset = position - bin;
    areas[bin - 1] += area * (0.5 - offset) * (0.5 - offset) / 2;
    areas[bin] += area * (0.75 - offset * offset);
    areas[bin + 1] += area * (0.5 + offset) * (0.5 + offset) / 2;
  }
}

// Planck's law for photons, E^2 n with n = 1 / (exp(E / g T) - 1), times area.
FW_KERNEL_INLINE void bh_radiate(const struct bh_rings *task, int64_t scene, int64_t first) {
  const double *areas = task->areas + scene * BH_TEMPERATURES;
  const lanes energy = lanes_load_doubles(task->energies + first);
  lanes sum = lanes_of(0);
  double coldness = exp(-BH_HOTTEST);
  for (int bin = 0; bin < BH_TEMPERATURES; bin++, coldness *= exp(BH_COOLING)) {
    const lanes x = energy * (real)coldness;
    const lane_mask shines = x < LANES_EXP_LIMIT;
    if (!lanes_any(shines))
      break;
    if (areas[bin] == 0)
      continue;
    // The spline's variance, a quarter of a bin squared, has added half as much of n's curvature in ln T.
    const lanes n = lanes_inverse(lanes_expm1(x)), curvature = x * (1 + n) * (x * (1 + 2 * n) - 1);
    const lanes unblurred = n * lanes_inverse(1 + REAL(BH_COOLING * BH_COOLING / 8) * curvature);
    sum += lanes_select(shines, (real)areas[bin] * unblurred, lanes_of(0));
  }
  for (int lane = 0; lane < FW_LANES && first + lane < task->columns; lane++)
    task->spectra[scene * task->columns + first + lane] = task->scale * task->energies[first + lane] *
                                                          task->energies[first + lane] *
                                                          (double)lanes_get(sum, lane);
}
