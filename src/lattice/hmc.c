#include "lattice/hmc.h"

#include "lattice/dice.h"
#include "lattice/observables.h"

#include <math.h>

static const double omelyan_lambda = 0.1931833275037836;

double lattice_hmc_bytes(const struct lattice_domain *domain, int terms) {
  return terms ? (double)lattice_spinor_bytes(domain, terms + 4) : 0;
}

fw_status lattice_hmc_create(struct lattice_hmc *hmc, struct lattice_hmc_options options,
                             const struct lattice_field *field, const struct lattice_field *saved,
                             void *momenta, struct lattice_quarks *quarks) {
  const struct lattice_domain *domain = field->domain;
  *hmc = (struct lattice_hmc){options, field, saved, quarks, momenta};
  for (int term = 0; term < options.terms; term++)
    FW_TRY(fw_device_allocate(domain->device, &hmc->pseudofermions[term], lattice_spinor_bytes(domain, 1)));
  if (!options.terms)
    return FW_OK;
  FW_TRY(lattice_spinors_create(domain, 1, &hmc->x));
  return lattice_spinors_create(domain, 1, &hmc->y);
}

// The heavier operator is (1 - share) + share M, where share is the square of the ratio of their kappas.
static double share_of(const struct lattice_hmc *hmc, int term) {
  const double *kappas = hmc->options.kappas;
  return term + 1 < hmc->options.terms ? pow(kappas[term + 1] / kappas[term], 2) : 0;
}

static fw_status solve_even(struct lattice_hmc *hmc, int term, bool is_adjoint, void *source,
                            struct lattice_spinors solution, double tolerance) {
  return lattice_solve(
      hmc->quarks,
      &(struct lattice_system){hmc->options.kappas[term], is_adjoint, 1, {{source}}, solution, tolerance});
}

// Leaves Y = M^+^-1 chi, and in the quarks' even source Z = M^+^-1 M'^+ chi, whose square is the term's
// action.
static fw_status solve_for_action(struct lattice_hmc *hmc, int term, double tolerance, lattice_sums *sums) {
  void *chi = hmc->pseudofermions[term];
  const double share = share_of(hmc, term);
  FW_TRY(solve_even(hmc, term, true, chi, hmc->y, tolerance));
  return lattice_combine(
      hmc->quarks, 0, 1,
      (struct lattice_combination){hmc->quarks->source.at[0], hmc->y.at[0], chi, 1 - share, share}, sums);
}

// chi = M'^+^-1 M^+ eta.
static fw_status draw_pseudofermion(struct lattice_hmc *hmc, int term, uint32_t number, double *action) {
  struct lattice_quarks *quarks = hmc->quarks;
  void *eta = hmc->x.at[0], *chi = hmc->pseudofermions[term];
  const struct lattice_launch launch = lattice_launch_on_spinors(quarks, LATTICE_IN_DOUBLE, 0, 1);
  const struct lattice_dice dice = {hmc->options.seed, number, LATTICE_FOR_PSEUDOFERMION};
  FW_TRY(
      quarks->domain->exact->fill(&launch, &(struct lattice_fill){eta, LATTICE_GAUSSIAN_NOISE, term, dice}));
  const bool is_ratio = term + 1 < hmc->options.terms;
  void *product = is_ratio ? hmc->y.at[0] : chi;
  FW_TRY(lattice_apply_schur(quarks,
                             (struct lattice_schur){LATTICE_IN_DOUBLE, hmc->options.kappas[term], true, 1},
                             product, eta, hmc->x.at[1], NULL, true));
  lattice_sums sums;
  FW_TRY(lattice_member_sums(quarks->domain, &launch, &sums));
  *action += sums[LATTICE_ADD_ADD];
  return is_ratio ? solve_even(hmc, term + 1, true, product, (struct lattice_spinors){{chi, hmc->y.at[1]}},
                               hmc->options.tolerance)
                  : FW_OK;
}

fw_status lattice_hmc_draw(struct lattice_hmc *hmc, uint32_t number, double *quark_action) {
  const struct lattice_launch launch = lattice_launch_on_links(hmc->field);
  const struct lattice_dice dice = {hmc->options.seed, number, LATTICE_FOR_MOMENTA};
  FW_TRY(hmc->field->kernels->draw_momenta(&launch,
                                           &(struct lattice_motion){.momenta = hmc->momenta, .dice = dice}));
  *quark_action = 0;
  if (hmc->options.terms)
    FW_TRY(lattice_quarks_follow_links(hmc->quarks));
  for (int term = 0; term < hmc->options.terms; term++)
    FW_TRY(draw_pseudofermion(hmc, term, number, quark_action));
  return FW_OK;
}

static fw_status energy_of_links(struct lattice_hmc *hmc, struct lattice_energy *energy) {
  const struct lattice_field *field = hmc->field;
  struct lattice_plaquettes plaquettes;
  lattice_sums sums;
  FW_TRY(lattice_plaquettes(field, LATTICE_NO_TWIST, &plaquettes));
  FW_TRY(lattice_sum(field->domain, field->kernels->kinetic, lattice_launch_on_links(field),
                     &(struct lattice_motion){.momenta = hmc->momenta}, NULL, sums));
  *energy = (struct lattice_energy){sums[0], 6 * lattice_volume(field->domain) * hmc->options.beta *
                                                 (1 - plaquettes.all)};
  return FW_OK;
}

fw_status lattice_hmc_energy(struct lattice_hmc *hmc, struct lattice_energy *energy) {
  FW_TRY(energy_of_links(hmc, energy));
  if (hmc->options.terms)
    FW_TRY(lattice_quarks_follow_links(hmc->quarks));
  for (int term = 0; term < hmc->options.terms; term++) {
    lattice_sums sums;
    FW_TRY(solve_for_action(hmc, term, hmc->options.tolerance, &sums));
    energy->quarks += sums[LATTICE_OUT_OUT];
  }
  return FW_OK;
}

// One parity of a solution as the force reads it: in the links' precision, with fresh ghosts.
static fw_status ready_for_force(struct lattice_hmc *hmc, void *solution, int parity, void *narrowed,
                                 const void **ready) {
  struct lattice_quarks *quarks = hmc->quarks;
  const enum fw_precision precision = hmc->field->precision;
  *ready = precision == FW_SINGLE ? narrowed : solution;
  if (precision == FW_SINGLE) {
    const struct lattice_launch launch = lattice_launch_on_spinors(quarks, LATTICE_IN_SINGLE, parity, 1);
    FW_TRY(quarks->kernels[LATTICE_IN_SINGLE]->narrow(
        &launch, &(struct lattice_conversion){narrowed, solution, quarks->domain->layouts[FW_DOUBLE]}));
  }
  const lattice_sides ahead = lattice_side_ahead(LATTICE_Z) | lattice_side_ahead(LATTICE_T);
  return lattice_refresh_ghosts(quarks->domain, precision, (void *)*ready,
                                (struct lattice_ghosts){LATTICE_SPINOR_REALS, {ahead}});
}

// Both solves start from zero, which keeps the trajectory reversible however loose they are.
static fw_status kick_by_quarks(struct lattice_hmc *hmc, int term, double step) {
  struct lattice_quarks *quarks = hmc->quarks;
  FW_TRY(lattice_quarks_follow_links(quarks));
  FW_TRY(solve_for_action(hmc, term, hmc->options.force_tolerance, NULL));
  FW_TRY(solve_even(hmc, term, false, quarks->source.at[0], hmc->x, hmc->options.force_tolerance));
  struct lattice_quark_force force = {hmc->momenta, lattice_quark_links_in(quarks, hmc->field->precision),
                                      .step = step * hmc->options.kappas[term] * (1 - share_of(hmc, term))};
  for (int parity = 0; parity < 2; parity++) {
    FW_TRY(ready_for_force(hmc, hmc->x.at[parity], parity, parity ? quarks->work.r : quarks->work.p,
                           &force.x[parity]));
    FW_TRY(ready_for_force(hmc, hmc->y.at[parity], parity, parity ? quarks->work.t : quarks->work.v,
                           &force.y[parity]));
  }
  const struct lattice_launch launch = lattice_launch_on_links(hmc->field);
  return hmc->field->kernels->quark_force(&launch, &force);
}

fw_status lattice_hmc_kick(struct lattice_hmc *hmc, int term, double step) {
  if (term < hmc->options.terms)
    return kick_by_quarks(hmc, term, step);
  const struct lattice_launch launch = lattice_launch_on_links(hmc->field);
  return hmc->field->kernels->kick(
      &launch, &(struct lattice_motion){hmc->field->links, hmc->momenta, 1, -step * hmc->options.beta / 6});
}

static fw_status pay_kicks(struct lattice_hmc *hmc) {
  for (int term = 0; term <= hmc->options.terms; term++) {
    if (hmc->owed[term] != 0)
      FW_TRY(lattice_hmc_kick(hmc, term, hmc->owed[term]));
    hmc->owed[term] = 0;
  }
  return FW_OK;
}

static void owe_kicks(struct lattice_hmc *hmc, int first, int end, double step) {
  for (int term = first; term < end; term++)
    hmc->owed[term] += step;
}

// Under the terms from `first` on. Past the last of them, it is the links' own drift.
static fw_status integrate_from(struct lattice_hmc *hmc, int first, double length) {
  const struct lattice_hmc_options *options = &hmc->options;
  if (first > options->terms) {
    FW_TRY(pay_kicks(hmc));
    return lattice_change_links(hmc->field, hmc->field->kernels->drift,
                                &(struct lattice_motion){hmc->field->links, hmc->momenta, .step = length});
  }
  int end = first + 1;
  while (end <= options->terms && options->steps[end] == 0)
    end++;
  const bool is_omelyan = options->integrator == LATTICE_OMELYAN;
  const double step = length / options->steps[first], outer = is_omelyan ? omelyan_lambda * step : step / 2;
  for (int i = 0; i < options->steps[first]; i++) {
    owe_kicks(hmc, first, end, outer);
    if (is_omelyan) {
      FW_TRY(integrate_from(hmc, end, step / 2));
      owe_kicks(hmc, first, end, step - 2 * outer);
    }
    FW_TRY(integrate_from(hmc, end, is_omelyan ? step / 2 : step));
    owe_kicks(hmc, first, end, outer);
  }
  return FW_OK;
}

fw_status lattice_hmc_integrate(struct lattice_hmc *hmc, double length) {
  FW_TRY(integrate_from(hmc, 0, length));
  return pay_kicks(hmc);
}

fw_status lattice_trajectory(struct lattice_hmc *hmc, uint32_t number, bool may_reject, double *delta_h,
                             bool *is_accepted) {
  struct lattice_energy before, after;
  FW_TRY(lattice_copy_field(hmc->saved, hmc->field));
  double quark_action = 0;
  FW_TRY(lattice_hmc_draw(hmc, number, &quark_action));
  FW_TRY(energy_of_links(hmc, &before));
  FW_TRY(lattice_hmc_integrate(hmc, hmc->options.length));
  FW_TRY(lattice_hmc_energy(hmc, &after));
  *delta_h = (after.kinetic - before.kinetic) + (after.gauge - before.gauge) + (after.quarks - quark_action);
  const struct lattice_dice dice = {hmc->options.seed, number, LATTICE_FOR_ACCEPTANCE};
  const double uniform = (lattice_random_bits(dice, 0, 0, 0, 0).v[0] + 0.5) * 0x1p-32;
  *is_accepted = !may_reject || uniform < exp(-*delta_h);
  return *is_accepted ? FW_OK : lattice_copy_field(hmc->field, hmc->saved);
}
