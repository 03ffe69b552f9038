#include "lattice/parameters.h"

#include "core/counts.h"
#include "io/text.h"

#include <math.h>

enum { HMC = LATTICE_OVERRELAXATION + 1 }; // among the words of update.algorithm
enum { USUALLY_UNCHECKED = 30 };

static void drop_keys(struct fw_node *section, const char *const *names, const char *reason) {
  for (; *names; names++)
    fw_drop_key(section, *names, reason);
}
#define DROP_KEYS(section, reason, ...) drop_keys(section, (const char *const[]){__VA_ARGS__, NULL}, reason)

static fw_status refuse_ranks(const struct fw_job *job, const int *size) {
  int fewer = (int)fw_min(job->ranks, size[LATTICE_Z] * size[LATTICE_T]), split[2];
  while (!lattice_choose_split(size, fewer, split))
    fewer--;
  return fw_refuse(
      "%s: %d ranks cannot share this lattice, since each needs a block of its %d by %d planes in z "
      "and t; use %d",
      job->plan.size_place, job->ranks, size[LATTICE_Z], size[LATTICE_T], fewer);
}

static fw_status read_split(const struct fw_job *job, struct lattice_case *given) {
  const struct fw_node *split = fw_find(job->parameters, "split");
  const int depth = given->size[LATTICE_Z], duration = given->size[LATTICE_T];
  if (!split)
    return lattice_choose_split(given->size, job->ranks, given->split) ? FW_OK
                                                                       : refuse_ranks(job, given->size);
  given->split[0] = (int)fw_integer(split, "0");
  given->split[1] = (int)fw_integer(split, "1");
  if (given->split[0] * given->split[1] != job->ranks || given->split[0] > depth ||
      given->split[1] > duration)
    return fw_refuse("%s: split must multiply to the %d ranks, with up to %d along z and up to %d along t",
                     split->place, job->ranks, depth, duration);
  return FW_OK;
}

static void read_quarks(struct fw_job *job, const struct fw_node *quarks, struct lattice_case *given) {
  const struct fw_node *kappa = fw_find(quarks, "kappa");
  given->kappa_count = (int)kappa->count;
  given->has_kappa_axis = !kappa->is_lone;
  given->kappas = FW_NEW(job->arena, double, kappa->count);
  for (int i = 0; i < kappa->count; i++)
    given->kappas[i] = kappa->items[i]->number;
  given->residual = fw_number(quarks, "residual");
  given->quarks =
      (struct lattice_quark_options){fw_integer(quarks, "flux"),
                                     fw_word(quarks, "time_boundary") == 0,
                                     fw_word(quarks, "solver"),
                                     fw_word(quarks, "iterate_in"),
                                     fw_integer(quarks, "max_iterations"),
                                     fw_word(quarks, "batch") < 0 ? (int)fw_integer(quarks, "batch") : 0};
}

static fw_status read_sweeps(struct fw_job *job, struct fw_node *update, struct lattice_case *given) {
  const enum lattice_sweep sweep = fw_word(update, "algorithm");
  const double beta = fw_number(job->parameters, "beta");
  DROP_KEYS(update, "it is for hmc", "length", "integrator", "steps", "gauge_steps", "hasenbusch",
            "hasenbusch_steps", "unchecked", "force_residual");
  if (sweep != LATTICE_METROPOLIS)
    DROP_KEYS(update, "it is for metropolis", "hits", "epsilon");
  else if (!fw_find(update, "epsilon"))
    FW_TRY(fw_set_default(job->arena, update, "epsilon",
                          fw_format(job->arena, "%.3g", fmin(0.5 / sqrt(beta), 0.7))));
  given->sweeps = (struct lattice_sweeps){{.sweep = sweep,
                                           .beta = beta,
                                           .epsilon = fw_number(update, "epsilon"),
                                           .hits = (int)fw_integer(update, "hits"),
                                           .twist = given->twist,
                                           .seed = given->seed},
                                          (int)fw_integer(update, "overrelaxation")};
  if (!lattice_sweep_count(&given->sweeps))
    return fw_refuse("%s: with no over-relaxation sweeps, this algorithm does nothing",
                     fw_place(update, "overrelaxation"));
  return FW_OK;
}

static fw_status read_hasenbusch(const struct fw_node *update, struct lattice_hmc_options *hmc) {
  const struct fw_node *kappas = fw_find(update, "hasenbusch"), *steps = fw_find(update, "hasenbusch_steps");
  if (steps && steps->count != fw_count(update, "hasenbusch"))
    return fw_refuse("%s: hasenbusch_steps takes a number for each kappa of hasenbusch", steps->place);
  for (int i = 0; kappas && i < kappas->count; i++, hmc->terms++) {
    hmc->kappas[i + 1] = kappas->items[i]->number;
    hmc->steps[i + 1] = steps ? (int)steps->items[i]->number : 0;
    if (hmc->kappas[i + 1] >= hmc->kappas[i])
      return fw_refuse("%s: the kappas of hasenbusch must fall from that of the quarks, but %g follows %g",
                       kappas->place, hmc->kappas[i + 1], hmc->kappas[i]);
  }
  return FW_OK;
}

// The energy's variance goes as V step^4, so these keep the gauge action's acceptance near 85 % at any size.
static double default_steps(const struct fw_node *update, const int *size) {
  const double extent = fmax(pow((double)size[0] * size[1] * size[2] * size[3], 0.25), 8);
  const double factor = fw_word(update, "integrator") == LATTICE_LEAPFROG ? 3.5 : 1;
  return ceil(factor * extent * fw_number(update, "length") - 1e-9);
}

static fw_status read_hmc(const struct fw_job *job, struct fw_node *update, struct lattice_case *given) {
  struct lattice_hmc_options *hmc = &given->hmc;
  DROP_KEYS(update, "hmc moves all links at once", "overrelaxation", "hits", "epsilon");
  if (!fw_find(update, "steps"))
    FW_TRY(fw_set_default(job->arena, update, "steps",
                          fw_format(job->arena, "%.0f", fmax(default_steps(update, given->size), 1))));
  // Far from equilibrium a trajectory's energy grows with the volume, and every one would be rejected.
  if (!fw_find(update, "unchecked"))
    FW_TRY(fw_set_default(
        job->arena, update, "unchecked",
        fw_format(job->arena, "%ld", given->file_count ? 0 : fw_min(given->thermalize, USUALLY_UNCHECKED))));
  given->unchecked = fw_integer(update, "unchecked");
  if (given->unchecked > given->thermalize)
    return fw_refuse(
        "%s: unchecked trajectories must not be recorded; give at most the %ld of update.thermalize",
        fw_place(update, "unchecked"), given->thermalize);
  *hmc = (struct lattice_hmc_options){fw_number(job->parameters, "beta"),
                                      fw_number(update, "length"),
                                      fw_word(update, "integrator"),
                                      .steps = {(int)fw_integer(update, "steps")},
                                      .tolerance = given->residual,
                                      .force_tolerance = fw_number(update, "force_residual"),
                                      .seed = given->seed};
  if (hmc->length > hmc->steps[0])
    return fw_refuse("%s: a step of %g is too long; give at least %.0f steps", fw_place(update, "steps"),
                     hmc->length / hmc->steps[0], ceil(hmc->length));
  if (!given->kappa_count) {
    DROP_KEYS(update, "there are no quarks", "gauge_steps", "hasenbusch", "hasenbusch_steps",
              "force_residual");
    return FW_OK;
  }
  if (given->kappa_count > 1)
    return fw_refuse("%s: hmc takes one kappa; measure at others on the files that it saves",
                     fw_place(job->parameters, "quarks.kappa"));
  hmc->kappas[hmc->terms++] = given->kappas[0];
  FW_TRY(read_hasenbusch(update, hmc));
  hmc->steps[hmc->terms] = (int)fw_integer(update, "gauge_steps");
  return FW_OK;
}

static fw_status read_update(struct fw_job *job, struct lattice_case *given) {
  struct fw_node *update = fw_find(job->parameters, "update");
  given->has_updates = update != NULL;
  given->count = update ? fw_integer(update, "count") : fw_max(given->file_count, 1);
  if (!update) {
    fw_drop_key(job->parameters, "beta", "nothing is updated");
    return FW_OK;
  }
  if (given->file_count > 1)
    return fw_refuse("%s: a chain starts from one file, and start has %ld; to measure each, leave out update",
                     fw_place(job->parameters, "start"), given->file_count);
  if (!fw_find(job->parameters, "beta"))
    return fw_refuse("%s: beta is missing; updates need it", update->place);
  given->thermalize = fw_integer(update, "thermalize");
  given->is_hmc = fw_word(update, "algorithm") == HMC;
  return given->is_hmc ? read_hmc(job, update, given) : read_sweeps(job, update, given);
}

// `true` stands for a section's defaults, and `false` for its absence.
static fw_status spell_out(struct fw_job *job, struct fw_node *measure, const char *name) {
  const struct fw_node *node = fw_find(measure, name);
  if (!node || node->kind == FW_MAP)
    return FW_OK;
  const char *place = node->place;
  fw_node_remove(measure, node);
  if (node->number == 0)
    return FW_OK;
  FW_TRY(fw_set_default(job->arena, measure, name, "{}"));
  fw_find(measure, name)->place = place;
  return FW_OK;
}

static fw_status read_pion(struct fw_job *job, struct fw_node *pion, struct lattice_case *given) {
  const int duration = given->size[LATTICE_T];
  if (!fw_find(pion, "fit"))
    FW_TRY(fw_set_default(job->arena, pion, "fit",
                          fw_format(job->arena, "[%d, %d]", duration / 4, duration / 2)));
  given->has_pion = true;
  given->fit[0] = (int)fw_integer(pion, "fit.0");
  given->fit[1] = (int)fw_integer(pion, "fit.1");
  given->is_pion_charged = fw_find(pion, "antiquark_flux") != NULL;
  given->antiquark_flux = fw_integer(pion, "antiquark_flux");
  if (given->fit[0] >= given->fit[1] || given->fit[1] > duration / 2)
    return fw_refuse("%s: fit takes two rising times of up to %d, since the correlator is folded there",
                     fw_place(pion, "fit"), duration / 2);
  return FW_OK;
}

static fw_status read_measure(struct fw_job *job, struct fw_node *measure, struct lattice_case *given) {
  FW_TRY(spell_out(job, measure, "flow"));
  FW_TRY(spell_out(job, measure, "pion"));
  FW_TRY(spell_out(job, measure, "condensate"));
  const int *size = given->size, narrowest = (int)fw_min(size[0], fw_min(size[1], size[2]));
  given->loop_space = (int)fw_integer(measure, "wilson_loops.0");
  given->loop_time = (int)fw_integer(measure, "wilson_loops.1");
  if (given->loop_space > narrowest || given->loop_time > size[LATTICE_T])
    return fw_refuse("%s: wilson_loops may be as large as [%d, %d] on this lattice",
                     fw_place(measure, "wilson_loops"), narrowest, size[LATTICE_T]);
  given->flow_step = fw_number(measure, "flow.step");
  if (given->flow_step > 0)
    given->flow_times = 1 + (int64_t)ceil(fw_number(measure, "flow.until") / given->flow_step - 1e-9);
  given->noise_vectors = (int)fw_integer(measure, "condensate.vectors");
  if (fw_find(measure, "pion"))
    FW_TRY(read_pion(job, fw_find(measure, "pion"), given));
  if ((given->has_pion || given->noise_vectors) && !given->kappa_count)
    return fw_refuse("%s: the pion and the condensate need quarks: {kappa: ...}",
                     fw_place(measure, given->has_pion ? "pion" : "condensate"));
  if (!given->has_updates)
    fw_drop_key(measure, "every", "nothing is updated, so each configuration is measured");
  if (given->loop_space || given->flow_times || given->has_pion || given->noise_vectors)
    given->measure_every = fw_max(fw_integer(measure, "every"), 1);
  return FW_OK;
}

static void warn_of_idle_keys(const struct fw_job *job, const struct lattice_case *given) {
  if (given->kappa_count && !given->is_hmc && !given->has_pion && !given->noise_vectors &&
      job->purpose != FW_BENCH)
    fw_warn("%s: quarks has no effect without hmc, measure.pion or measure.condensate",
            fw_place(job->parameters, "quarks"));
  if (given->measure_every > given->count)
    fw_warn("%s: measure.every is above update.count, so nothing will be measured",
            fw_place(job->parameters, "measure.every"));
  if (given->save_every > given->count)
    fw_warn("%s: save.every is above update.count, so nothing will be saved",
            fw_place(job->parameters, "save.every"));
}

fw_status lattice_read_case(struct fw_job *job, struct lattice_case *given) {
  struct fw_node *root = job->parameters, *measure = fw_find(root, "measure"), *save = fw_find(root, "save");
  const double twist = fw_number(root, "twist");
  *given = (struct lattice_case){.precision = fw_word(root, "precision"),
                                 .seed = (uint64_t)fw_integer(root, "seed"),
                                 .twist = {cos(twist / 2), sin(twist / 2)}};
  FW_TRY(lattice_read_start(job, given));
  FW_TRY(read_split(job, given));
  if (fw_find(root, "quarks"))
    read_quarks(job, fw_find(root, "quarks"), given);
  FW_TRY(read_update(job, given));
  if (measure)
    FW_TRY(read_measure(job, measure, given));
  if (twist != 0 && (given->kappa_count || given->flow_times || given->is_hmc))
    return fw_refuse("%s: twist cannot be used with %s, which is defined only without it",
                     fw_place(root, "twist"),
                     given->kappa_count  ? "quarks"
                     : given->flow_times ? "the flow"
                                         : "hmc");
  if (save && !given->has_updates)
    fw_drop_key(save, "every", "nothing is updated, so each configuration is saved");
  given->save_every = save ? fw_max(fw_integer(save, "every"), 1) : 0;
  given->format = save ? fw_word(save, "format") : LATTICE_NERSC;
  warn_of_idle_keys(job, given);
  return FW_OK;
}
