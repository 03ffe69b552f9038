// The solution and its true residual are kept in double precision, and the iteration works on a correction.
// Whenever the iterated residual has fallen far enough, the correction is added in and the true residual
// takes its place, with the same search direction. Scalars stay on the device; the host looks once in a
// round.
#include "lattice/krylov.h"

#include "core/ranks.h"

#include <math.h>
#include <string.h>

enum {
  ROUND_ON_GPU = 4,            // iterations, where looking at them costs as much as several kernels
  LONG_KERNEL_SITES = 1 << 21, // from which it does not
  MOST_BETWEEN_UPDATES = 64,
  MOST_IDLE_UPDATES = 6, // in a row that bring no better true residual
  MOST_UNFOLDED_ROWS = 2048,
};

// How far the iterated norm may fall before it is replaced, by storage.
static const double trusted_fall[] = {0.02, 1e-3};

// Some iterations of one method. All that its kernels are given follows from it.
struct round {
  struct lattice_quarks *quarks;
  struct lattice_schur schur;
  enum lattice_method method;
  const double *phases;
  double lift;
};

struct lattice_recorded_round {
  struct round round;
  struct fw_recording *recording;
};

struct solve {
  struct lattice_quarks *quarks;
  const struct lattice_system *system;
  double source_norms[LATTICE_MOST_BATCH], true_norms[LATTICE_MOST_BATCH]; // squared
  double worst;                                                            // relative residual
  int64_t iterations;
};

static int iterations_in(const struct round *round) {
  const struct lattice_domain *domain = round->quarks->domain;
  const bool is_brief = lattice_volume(domain) / 2 * round->schur.batch < LONG_KERNEL_SITES;
  return domain->device->is_gpu && fw_ranks() == 1 && is_brief ? ROUND_ON_GPU : 1;
}

// From the sums that the latest kernel has left.
static fw_status step_scalars(const struct round *round, enum lattice_step step) {
  struct lattice_domain *domain = round->quarks->domain;
  const struct lattice_launch launch = {.layout = domain->layouts[FW_SINGLE], .batch = round->schur.batch};
  const int slices = lattice_owned(&launch.layout, LATTICE_T);
  const int slice_rows = lattice_owned(&launch.layout, LATTICE_Z) * launch.layout.plane_parts;
  const double *rows = domain->folded;
  int count = slices;
  if (fw_ranks() > 1) {
    lattice_sums sums[LATTICE_MOST_BATCH];
    FW_TRY(lattice_member_sums(domain, &launch, sums));
    FW_TRY(fw_stream_copy(domain->stream, domain->folded, sums, (size_t)launch.batch * sizeof *sums));
    count = 1;
  } else if (slices * slice_rows > MOST_UNFOLDED_ROWS) {
    FW_TRY(domain->exact->fold(domain->stream, domain->partials, launch.batch * slices, slice_rows,
                               domain->folded));
  } else {
    rows = domain->partials;
    count = slices * slice_rows;
  }
  return domain->exact->step(domain->stream, rows, launch.batch, count, step, round->quarks->scalars);
}

static fw_status update_vectors(const struct round *round, lattice_kernel *kernel) {
  const struct lattice_quarks *quarks = round->quarks;
  const struct lattice_launch launch =
      lattice_launch_on_spinors(quarks, round->schur.storage, 0, round->schur.batch);
  return kernel(&launch,
                &(struct lattice_vectors){quarks->work.x, quarks->work.r, quarks->work.p, quarks->work.v,
                                          quarks->work.t, quarks->scalars, round->method == LATTICE_CG});
}

// The two methods have the same shape; CG's second product is with the adjoint.
static fw_status iterate(void *context) {
  const struct round *round = context;
  struct lattice_quarks *quarks = round->quarks;
  const struct lattice_iteration_kernels *kernels = quarks->kernels[round->schur.storage];
  const bool is_cg = round->method == LATTICE_CG;
  const void *shadow = is_cg ? NULL : quarks->work.shadow;
  struct lattice_schur second = round->schur;
  second.is_adjoint ^= is_cg;
  for (int i = 0; i < iterations_in(round); i++) {
    FW_TRY(lattice_apply_schur(quarks, round->schur, quarks->work.v, quarks->work.p, quarks->work.odd, shadow,
                               true));
    FW_TRY(step_scalars(round, is_cg ? LATTICE_CG_ALPHA : LATTICE_BICGSTAB_ALPHA));
    FW_TRY(update_vectors(round, kernels->descend));
    FW_TRY(
        lattice_apply_schur(quarks, second, quarks->work.t, quarks->work.r, quarks->work.odd, shadow, true));
    FW_TRY(step_scalars(round, is_cg ? LATTICE_CG_BETA : LATTICE_BICGSTAB_BETA));
    FW_TRY(update_vectors(round, kernels->advance));
  }
  return fw_stream_copy(quarks->domain->stream, quarks->host_scalars, quarks->scalars,
                        (size_t)round->schur.batch * sizeof *quarks->scalars);
}

static bool is_same_round(const struct round *a, const struct round *b) {
  return a->schur.storage == b->schur.storage && a->schur.kappa == b->schur.kappa &&
         a->schur.is_adjoint == b->schur.is_adjoint && a->schur.batch == b->schur.batch &&
         a->method == b->method && a->phases == b->phases && a->lift == b->lift;
}

static fw_status run_round(struct round *round) {
  struct lattice_quarks *quarks = round->quarks;
  const struct fw_device *device = quarks->domain->device;
  if (iterations_in(round) == 1)
    return iterate(round);
  for (int64_t i = 0; i < quarks->round_count; i++)
    if (is_same_round(&quarks->rounds[i]->round, round))
      return fw_replay(quarks->rounds[i]->recording);
  struct lattice_recorded_round *recorded = FW_NEW(device->arena, struct lattice_recorded_round, 1);
  *FW_APPEND(device->arena, quarks->rounds, quarks->round_count) = recorded;
  recorded->round = *round;
  FW_TRY(fw_stream_record(device, quarks->domain->stream, iterate, &recorded->round, &recorded->recording));
  return fw_replay(recorded->recording);
}

static void count_hops(struct solve *solve, int hops) {
  solve->quarks->hop_flop +=
      LATTICE_HOP_FLOP * lattice_volume(solve->quarks->domain) / 2 * solve->system->batch * hops;
}

// Solves the odd sites exactly from the even ones, so that the whole system's residual lies on the even ones.
static fw_status find_true_residual(struct solve *solve) {
  struct lattice_quarks *quarks = solve->quarks;
  const struct lattice_system *system = solve->system;
  void *const *b = system->source.at, *const *x = system->solution.at;
  FW_TRY(lattice_hop(
      quarks, LATTICE_IN_DOUBLE, lattice_launch_on_spinors(quarks, LATTICE_IN_DOUBLE, 1, system->batch),
      (struct lattice_hop){x[1], x[0], b[1], .factor = system->kappa, .is_adjoint = system->is_adjoint}));
  struct lattice_launch launch = lattice_launch_on_spinors(quarks, LATTICE_IN_DOUBLE, 0, system->batch);
  launch.partials = quarks->domain->partials;
  FW_TRY(lattice_hop(quarks, LATTICE_IN_DOUBLE, launch,
                     (struct lattice_hop){quarks->residual, x[1], b[0], x[0], .factor = system->kappa,
                                          .is_adjoint = system->is_adjoint}));
  lattice_sums sums[LATTICE_MOST_BATCH];
  FW_TRY(lattice_member_sums(quarks->domain, &launch, sums));
  solve->worst = 0;
  for (int member = 0; member < system->batch; member++) {
    solve->true_norms[member] = sums[member][LATTICE_OUT_OUT];
    const double relative = sqrt(solve->true_norms[member] / solve->source_norms[member]);
    solve->worst = fmax(solve->worst, isnan(relative) ? (double)INFINITY : relative);
  }
  count_hops(solve, 2);
  return FW_OK;
}

static fw_status narrow_residual(const struct round *round, void *to) {
  struct lattice_quarks *quarks = round->quarks;
  struct lattice_launch launch =
      lattice_launch_on_spinors(quarks, round->schur.storage, 0, round->schur.batch);
  launch.partials = quarks->domain->partials;
  return quarks->kernels[round->schur.storage]->narrow(
      &launch, &(struct lattice_conversion){to, quarks->residual, quarks->domain->layouts[FW_DOUBLE],
                                            quarks->work.shadow});
}

static fw_status clear_iterated(const struct round *round, void *vector) {
  const struct lattice_domain *domain = round->quarks->domain;
  return fw_stream_clear(
      domain->stream, vector,
      lattice_array_bytes(&domain->layouts[FW_SINGLE], round->schur.batch * LATTICE_SPINOR_REALS));
}

static fw_status take_up_true_residual(const struct round *round) {
  FW_TRY(clear_iterated(round, round->quarks->work.x));
  FW_TRY(narrow_residual(round, round->quarks->work.r));
  return step_scalars(round, round->method == LATTICE_CG ? LATTICE_CG_RESIDUAL : LATTICE_BICGSTAB_RESIDUAL);
}

// The shadow is noise: with a point source, the residual itself would break down.
static fw_status start_method(const struct solve *solve, const struct round *round) {
  struct lattice_quarks *quarks = solve->quarks;
  const double aim = 0.9 * solve->system->tolerance; // the true residual lags a little
  struct lattice_scalars scalars[LATTICE_MOST_BATCH] = {0};
  for (int member = 0; member < round->schur.batch; member++)
    scalars[member].target = aim * aim * solve->source_norms[member];
  FW_TRY(fw_stream_copy(quarks->domain->stream, quarks->scalars, scalars, sizeof scalars));
  const struct lattice_launch launch = lattice_launch_on_spinors(quarks, round->schur.storage, 0, 1);
  const struct lattice_fill noise = {
      quarks->work.shadow, LATTICE_Z4_NOISE, round->schur.storage, {.purpose = LATTICE_FOR_SHADOW}};
  FW_TRY(quarks->kernels[round->schur.storage]->fill(&launch, &noise));
  FW_TRY(narrow_residual(round, quarks->work.p)); // CG's first step has alpha = beta = 0, and so replaces it
  return take_up_true_residual(round);
}

// Goes on until a member's residual has fallen as far as it can be trusted, or all have met their targets.
static fw_status iterate_to_update(struct solve *solve, struct round *round, bool *is_finite) {
  const struct lattice_scalars *scalars = solve->quarks->host_scalars;
  const double fall = trusted_fall[round->schur.storage];
  double peaks[LATTICE_MOST_BATCH];
  memcpy(peaks, solve->true_norms, sizeof peaks);
  for (int done = 0; done < MOST_BETWEEN_UPDATES; done += iterations_in(round)) {
    FW_TRY(run_round(round));
    FW_TRY(fw_stream_wait(solve->quarks->domain->stream));
    solve->iterations += iterations_in(round);
    count_hops(solve, 4 * iterations_in(round));
    bool is_moving = false, has_fallen = false;
    for (int member = 0; member < round->schur.batch; member++) {
      const double norm = scalars[member].residual;
      *is_finite &= isfinite(norm);
      peaks[member] = fmax(peaks[member], norm);
      is_moving |= norm > scalars[member].target;
      has_fallen |= norm > scalars[member].target && norm < fall * fall * peaks[member];
    }
    if (!*is_finite || !is_moving || has_fallen ||
        solve->iterations >= solve->quarks->options.most_iterations)
      break;
  }
  return FW_OK;
}

static fw_status add_correction(struct solve *solve) {
  struct lattice_quarks *quarks = solve->quarks;
  const struct lattice_launch launch =
      lattice_launch_on_spinors(quarks, LATTICE_IN_DOUBLE, 0, solve->system->batch);
  FW_TRY(quarks->domain->exact->add_correction(
      &launch, &(struct lattice_conversion){solve->system->solution.at[0], quarks->work.x,
                                            quarks->domain->layouts[FW_SINGLE]}));
  return find_true_residual(solve);
}

static fw_status start_from_zero(struct solve *solve) {
  const struct lattice_domain *domain = solve->quarks->domain;
  const struct lattice_system *system = solve->system;
  const size_t bytes = lattice_spinor_bytes(domain, system->batch);
  FW_TRY(fw_stream_clear(domain->stream, system->solution.at[0], bytes));
  if (system->source.at[1])
    return find_true_residual(solve);
  memcpy(solve->true_norms, solve->source_norms, sizeof solve->true_norms);
  solve->worst = 1;
  return fw_stream_copy(domain->stream, solve->quarks->residual, system->source.at[0], bytes);
}

// Ends when the system is solved, the method stalls or breaks down, or the iterations reach `last`.
static fw_status try_method(struct solve *solve, enum lattice_method method, enum lattice_storage storage,
                            int64_t last) {
  const struct lattice_system *system = solve->system;
  struct round round = {solve->quarks,
                        {storage, system->kappa, system->is_adjoint, system->batch},
                        method,
                        solve->quarks->phases,
                        solve->quarks->lift};
  if (solve->worst > 1) // than the source itself, as after a method that diverged
    FW_TRY(start_from_zero(solve));
  if (solve->worst <= system->tolerance)
    return FW_OK;
  FW_TRY(start_method(solve, &round));
  double best = solve->worst;
  for (int idle = 0; idle < MOST_IDLE_UPDATES && solve->iterations < last;) {
    bool is_finite = true;
    FW_TRY(iterate_to_update(solve, &round, &is_finite));
    if (!is_finite)
      break;
    FW_TRY(add_correction(solve));
    if (solve->worst <= system->tolerance)
      break;
    idle = solve->worst < 0.999 * best ? 0 : idle + 1;
    best = fmin(best, solve->worst);
    FW_TRY(take_up_true_residual(&round));
  }
  return FW_OK;
}

static fw_status measure_sources(struct solve *solve) {
  for (int parity = 0; parity < 2 && solve->system->source.at[parity]; parity++) {
    const void *source = solve->system->source.at[parity];
    lattice_sums sums[LATTICE_MOST_BATCH];
    FW_TRY(lattice_combine(solve->quarks, parity, solve->system->batch,
                           (struct lattice_combination){NULL, source, source}, sums));
    for (int member = 0; member < solve->system->batch; member++)
      solve->source_norms[member] += sums[member][LATTICE_ADD_ADD];
  }
  return FW_OK;
}

// Packing pays where memory limits the speed, which it does not for one source on a CPU.
enum lattice_storage lattice_first_storage(const struct lattice_quarks *quarks, int batch) {
  const enum lattice_iteration iteration = quarks->options.iteration;
  const bool is_worthwhile = quarks->domain->device->is_gpu || batch > 1;
  return iteration == LATTICE_ITERATE_IN_HALF || (iteration == LATTICE_ITERATE_IN_EITHER && is_worthwhile)
             ? LATTICE_IN_HALF
             : LATTICE_IN_SINGLE;
}

// Each attempt goes on from the last one's solution, more slowly and more surely.
fw_status lattice_solve(struct lattice_quarks *quarks, const struct lattice_system *system) {
  const struct lattice_quark_options *options = &quarks->options;
  struct solve solve = {quarks, system, .worst = INFINITY};
  FW_TRY(measure_sources(&solve));
  const enum lattice_storage first_storage = lattice_first_storage(quarks, system->batch);
  FW_TRY(lattice_ready_hops(quarks, first_storage, system->batch));
  if (first_storage == LATTICE_IN_HALF)
    FW_TRY(try_method(&solve, options->method, LATTICE_IN_HALF, options->most_iterations / 4));
  if (options->method == LATTICE_BICGSTAB)
    FW_TRY(try_method(&solve, LATTICE_BICGSTAB, LATTICE_IN_SINGLE, options->most_iterations / 2));
  FW_TRY(try_method(&solve, LATTICE_CG, LATTICE_IN_SINGLE, options->most_iterations));
  quarks->solves += system->batch;
  quarks->iterations += system->batch * solve.iterations;
  if (solve.worst <= system->tolerance)
    return FW_OK;
  return fw_fail("the solver did not converge at kappa %g: the true residual is %.3g after %ld iterations, "
                 "and %g is needed; %s",
                 system->kappa, solve.worst, solve.iterations, system->tolerance,
                 solve.iterations >= options->most_iterations
                     ? "raise quarks.max_iterations, or lower kappa"
                     : "it has stopped falling, so ask for less, or lower kappa");
}
