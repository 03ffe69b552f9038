#include "lattice/propagators.h"

#include "core/counts.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SPINS_AND_COLOURS = 12 };

static fw_status solve_for(struct lattice_quarks *quarks, double kappa, double tolerance, int batch,
                           struct lattice_fill fill) {
  for (int parity = 0; parity < 2; parity++) {
    const struct lattice_launch launch = lattice_launch_on_spinors(quarks, LATTICE_IN_DOUBLE, parity, batch);
    fill.out = quarks->source.at[parity];
    FW_TRY(quarks->domain->exact->fill(&launch, &fill));
  }
  return lattice_solve(
      quarks, &(struct lattice_system){kappa, false, batch, quarks->source, quarks->solution, tolerance});
}

fw_status lattice_solve_point_sources(struct lattice_quarks *quarks, double kappa, double tolerance,
                                      int first, int batch) {
  return solve_for(quarks, kappa, tolerance, batch,
                   (struct lattice_fill){.source = LATTICE_POINT, .first = first});
}

// Adds Re <solution, other> to `slices`, which may be NULL, and to `total`.
static fw_status add_products(struct lattice_quarks *quarks, int batch, struct lattice_spinors other,
                              lattice_sums *slices, double *total) {
  for (int parity = 0; parity < 2; parity++) {
    lattice_sums sums;
    FW_TRY(
        lattice_sum(quarks->domain, quarks->domain->exact->combine,
                    lattice_launch_on_spinors(quarks, LATTICE_IN_DOUBLE, parity, batch),
                    &(struct lattice_combination){NULL, quarks->solution.at[parity], other.at[parity], 1, 0},
                    slices, sums));
    *total += sums[LATTICE_OUT_ADD];
  }
  return FW_OK;
}

static fw_status solve_for_partner(struct lattice_quarks *quarks, const struct lattice_partner *partner,
                                   double kappa, double tolerance, int batch) {
  const double *own_phases = quarks->phases;
  quarks->phases = partner->phases;
  const fw_status status = lattice_solve(
      quarks, &(struct lattice_system){kappa, false, batch, quarks->source, partner->solution, tolerance});
  quarks->phases = own_phases;
  return status;
}

static fw_status sum_slices(struct lattice_quarks *quarks, const struct lattice_partner *partner,
                            double kappa, double tolerance, lattice_sums *slices) {
  memset(slices, 0, (size_t)quarks->domain->layouts->size[LATTICE_T] * sizeof *slices);
  double total = 0;
  for (int first = 0; first < SPINS_AND_COLOURS; first += quarks->options.most_batch) {
    const int batch = (int)fw_min(quarks->options.most_batch, SPINS_AND_COLOURS - first);
    FW_TRY(lattice_solve_point_sources(quarks, kappa, tolerance, first, batch));
    if (partner)
      FW_TRY(solve_for_partner(quarks, partner, kappa, tolerance, batch));
    FW_TRY(add_products(quarks, batch, partner ? partner->solution : quarks->solution, slices, &total));
  }
  return FW_OK;
}

// The propagator's norm on its faintest slice, over that at the source.
static double faintest_share(lattice_sums *slices, int duration) {
  double least = slices[0][LATTICE_OUT_OUT];
  for (int t = 1; t < duration; t++)
    least = fmin(least, slices[t][LATTICE_OUT_OUT]);
  return sqrt(least / slices[0][LATTICE_OUT_OUT]);
}

// A residual says nothing of slices that are fainter than it is, as a heavy quark's far ones are. So until
// all stand well above it, the system is solved again for a propagator that is lifted with its distance in
// time.
fw_status lattice_pion(struct lattice_quarks *quarks, const struct lattice_partner *partner, double kappa,
                       double tolerance, double *correlator) {
  FW_LOCAL_ARENA(arena);
  const int duration = quarks->domain->layouts->size[LATTICE_T], middle = duration / 2;
  const double least_share = pow(tolerance, 0.6), further_lift = -log(least_share) / middle;
  lattice_sums *slices = FW_NEW(&arena, lattice_sums, duration);
  FW_TRY(sum_slices(quarks, partner, kappa, tolerance, slices));
  while (kappa > 0 && faintest_share(slices, duration) < least_share &&
         exp(-2 * quarks->lift * middle) >= DBL_MIN) {
    quarks->lift += further_lift;
    FW_TRY(sum_slices(quarks, partner, kappa, tolerance, slices));
  }
  for (int t = 0; t < duration; t++)
    correlator[t] = slices[t][LATTICE_OUT_ADD] * exp(-2 * quarks->lift * (middle - abs(t - middle)));
  quarks->lift = 0;
  return FW_OK;
}

fw_status lattice_condensate(struct lattice_quarks *quarks, double kappa, double tolerance, int vectors,
                             struct lattice_dice dice, double *condensate) {
  double total = 0;
  for (int first = 0; first < vectors; first += quarks->options.most_batch) {
    const int batch = (int)fw_min(quarks->options.most_batch, vectors - first);
    FW_TRY(solve_for(quarks, kappa, tolerance, batch,
                     (struct lattice_fill){NULL, LATTICE_Z4_NOISE, first, dice}));
    FW_TRY(add_products(quarks, batch, quarks->source, NULL, &total));
  }
  *condensate = total / (SPINS_AND_COLOURS * lattice_volume(quarks->domain) * vectors);
  return FW_OK;
}
