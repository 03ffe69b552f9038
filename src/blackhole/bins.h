// From the rings' samples to line profiles and spectra.
#pragma once

#include "blackhole/folds.h"
#include "blackhole/rings.h"
#include "core/counts.h"

// g across a sample's cell, in bins: `low` plus two uniform spreads, one along the ring and one across it.
struct bh_spread {
  lanes low, wide, narrow;
};

// Narrower spreads are widened to this, so that one formula serves for all.
#define BH_LEAST_SPREAD REAL(1e-12)

// Adds the spread of the cell between two neighbors, whose g differ from the sample's by `before` and
// `after`. Its mean is that of the parabola through the three; on an edge of the disk one of them is the
// sample itself.
FW_KERNEL_INLINE void bh_widen(struct bh_spread *spread, lanes before, lanes after, bool is_edge) {
  const lanes width = lanes_max(lanes_abs(after - before) * REAL(0.5), lanes_of(BH_LEAST_SPREAD));
  spread->low += (before + after) * (is_edge ? REAL(1. / 4) : REAL(1. / 24)) - width * REAL(0.5);
  spread->narrow = lanes_min(spread->wide, width);
  spread->wide = lanes_max(spread->wide, width);
}

// The share of the cell that lies below an edge, times the product of its spreads.
FW_KERNEL_INLINE lanes bh_area_below(const struct bh_spread *spread, real edge) {
  const lanes zero = lanes_of(0);
  const lanes reach = lanes_min(lanes_max(edge - spread->low, zero), spread->wide + spread->narrow);
  const lanes rising = lanes_min(reach, spread->narrow), falling = lanes_max(reach - spread->wide, zero);
  return (rising * rising - falling * falling) * REAL(0.5) + (reach - rising) * spread->narrow;
}

// The values from `first` on, of a ring that closes after `count`. Only one may lie beyond an end.
FW_KERNEL_INLINE lanes bh_load_round(const real *ring, int first, int count) {
  if (first >= 0 && first + FW_LANES <= count)
    return lanes_load(ring + first);
  const lanes at = lanes_indices() + (real)first, length = lanes_of((real)count);
  return lanes_gather(
      ring, LANES_CONVERT(lanes_select(at < 0, at + length, lanes_select(at < length, at, at - length)),
                          int_lanes));
}

// Each ring has bins of its own, and each of those one thread, so the sums need no atomics and have a fixed
// order. A vector of samples visits every bin that one of them touches.
FW_KERNEL_INLINE void bh_bin_redshifts(const struct bh_rings *task, int64_t row, int64_t phase) {
  const int ring = (int)(row % task->first_ring[BH_SAMPLED_ORDERS]), stride = BH_BIN_PHASES / BH_PHASE_WIDTH;
  const int order = bh_order_of_ring(task, ring), directions = task->directions.count;
  const real *shifts = (const real *)task->shifts + row * directions;
  const real *weights = (const real *)task->weights + row * directions;
  const real *inner = ring > task->first_ring[order] ? shifts - directions : shifts;
  const real *outer = ring + 1 < task->first_ring[order + 1] ? shifts + directions : shifts;
  double *photon_flux = task->photon_flux + row * task->columns;
  double *energy_flux = task->energy_flux + row * task->columns;
  const real bins = (real)task->columns, per_g = (real)(1 / task->bin_width);
  const real first_g = (real)task->first_g, half_bin = (real)(task->bin_width / 2);
  double total = 0, outside = 0;
  for (int k = 0; k < directions; k += FW_LANES) {
    const lanes weight = lanes_load(weights + k), g = lanes_load(shifts + k);
    if (!lanes_any(weight != 0))
      continue;
    struct bh_spread spread = {(g - first_g) * per_g, lanes_of(0), lanes_of(0)};
    bh_widen(&spread, (lanes_load(inner + k) - g) * per_g, (lanes_load(outer + k) - g) * per_g,
             inner == shifts || outer == shifts);
    bh_widen(&spread, (bh_load_round(shifts, k - 1, directions) - g) * per_g,
             (bh_load_round(shifts, k + 1, directions) - g) * per_g, false);
    const lanes high = spread.low + spread.wide + spread.narrow;
    // Times a weight, this could overflow in single precision.
    const lanes per_area = lanes_inverse(spread.wide * spread.narrow);
    int bin = (int)bh_least(lanes_min(lanes_max(spread.low, lanes_of(0)), lanes_of(bins)));
    const int last = (int)-bh_least(-lanes_max(lanes_min(high, lanes_of(bins - 1)), lanes_of(-1)));
    bin += ((int)phase - bin) & (stride - 1);
    for (lanes below = bh_area_below(&spread, (real)bin); bin <= last; bin += stride) {
      const lanes above = bh_area_below(&spread, (real)(bin + 1));
      const lanes photons = weight * (per_area * lanes_max(above - below, lanes_of(0)));
      const lanes ends =
          lanes_max(spread.low, lanes_of((real)bin)) + lanes_min(high, lanes_of((real)(bin + 1)));
      photon_flux[bin] += (double)bh_total(photons);
      energy_flux[bin] += (double)bh_total(photons * (first_g + ends * half_bin));
      below = stride == 1 ? above : bh_area_below(&spread, (real)(bin + stride));
    }
    total += (double)bh_total(weight * g);
    if (lanes_any((spread.low < 0) | (high >= bins)))
      outside += (double)bh_total(
          weight * g * (1 - per_area * (bh_area_below(&spread, bins) - bh_area_below(&spread, 0))));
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
