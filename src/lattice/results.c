// Averages over the chain, with their errors.
#include "core/log.h"
#include "lattice/lattice.h"
#include "lattice/statistics.h"

#include <math.h>

enum { FEWEST_TAUS = 50 }; // in a series whose error can be trusted
enum { FEWEST_STUCK_ROWS = 10 };

struct report {
  const struct lattice *self;
  struct fw_contents *results;
};

// `averages` has `first` by `second` of them; an extent of 0 is left out.
static void add_averages(const struct report *report, const char *name, const char *description,
                         const struct lattice_average *averages, int first, int second) {
  static const char *const parts[] = {"mean", "error", "tau_int"};
  struct fw_arena *arena = report->results->arena;
  const char *descriptions[] = {description, "its standard error",
                                "integrated autocorrelation time, in rows"};
  const int count = (first ? first : 1) * (second ? second : 1);
  for (int part = 0; part < FW_COUNT_OF(parts); part++) {
    double *values = FW_NEW(arena, double, count);
    for (int i = 0; i < count; i++)
      values[i] = part == 0 ? averages[i].mean : part == 1 ? averages[i].error : averages[i].tau_int;
    struct fw_array array = {fw_format(arena, "/averages/%s/%s", name, parts[part]), "1", descriptions[part],
                             FW_FLOAT64, .data = values};
    if (first)
      array.shape[array.axes++] = first;
    if (second)
      array.shape[array.axes++] = second;
    fw_add_array(report->results, array);
  }
}

static void say_average(const char *name, struct lattice_average average, int64_t rows) {
  if (rows == 1)
    fw_say("%s: %.10g", name, average.mean);
  else
    fw_say("%s: %.7g +- %.2g (tau_int %.2g, %ld rows)", name, average.mean, average.error, average.tau_int,
           rows);
  if (rows > 1 && average.error > 0 && (double)rows < FEWEST_TAUS * average.tau_int)
    fw_warn("%s has fewer than %d tau_int of rows, so its error may be too small", name, FEWEST_TAUS);
}

static void report_average(const struct report *report, const char *name, const char *description,
                           struct lattice_average average, int64_t rows) {
  add_averages(report, name, description, &average, 0, 0);
  say_average(name, average, rows);
}

// One for each kappa.
static void report_by_kappa(const struct report *report, const char *name, const char *description,
                            const struct lattice_average *averages, int64_t rows) {
  const struct lattice_case *given = &report->self->given;
  add_averages(report, name, description, averages, given->has_kappa_axis ? given->kappa_count : 0, 0);
  for (int i = 0; i < given->kappa_count; i++)
    say_average(fw_format(report->results->arena, "%s at kappa %g", name, given->kappas[i]), averages[i],
                rows);
}

static int64_t rows_of(const struct fw_series *series) {
  return series ? series->array.shape[0] : 0;
}

static double susceptibility(const double *means, const void *context) {
  const int *size = context;
  return (double)size[0] * size[1] * size[2] * (means[1] - means[0] * means[0]);
}

static void report_gauge(const struct report *report) {
  const struct lattice_records *records = &report->self->records;
  const int64_t rows = rows_of(records->plaquette);
  const struct lattice_complex *loops = records->polyakov->array.data;
  double *moments = FW_NEW(report->results->arena, double, 2 * rows);
  for (int64_t row = 0; row < rows; row++) {
    moments[2 * row] = hypot(loops[row].re, loops[row].im);
    moments[2 * row + 1] = moments[2 * row] * moments[2 * row];
  }
  const struct lattice_average modulus = lattice_average_of(moments, rows, 2);
  const struct lattice_average peak = lattice_jackknife(
      (struct lattice_rows){moments, rows, 2, 2}, modulus.tau_int, susceptibility, report->self->given.size);
  report_average(report, "plaquette", "mean of Re tr / 3",
                 lattice_average_of(records->plaquette->array.data, rows, 1), rows);
  report_average(report, "abs_polyakov", "modulus of the Polyakov loop's mean over space", modulus, rows);
  add_averages(report, "polyakov_susceptibility", "Nx Ny Nz times the variance of that modulus", &peak, 0, 0);
}

static void report_trajectories(const struct report *report) {
  const struct lattice_records *records = &report->self->records;
  const int64_t rows = rows_of(records->delta_h);
  double *pairs = FW_NEW(report->results->arena, double, 2 * rows);
  for (int64_t row = 0; row < rows; row++) {
    pairs[2 * row] = ((const int32_t *)records->accepted->array.data)[row];
    pairs[2 * row + 1] = exp(-((const double *)records->delta_h->array.data)[row]);
  }
  const struct lattice_average acceptance = lattice_average_of(pairs, rows, 2);
  report_average(report, "acceptance", "share of the trajectories that were accepted", acceptance, rows);
  report_average(report, "exp_minus_delta_h", "which is 1 in equilibrium",
                 lattice_average_of(pairs + 1, rows, 2), rows);
  if (acceptance.mean < 0.5)
    fw_warn("most trajectories were rejected; raise update.steps until 70 to 90 %% are accepted");
}

static double t0_of(const double *means, const void *context) {
  const struct lattice_case *given = context;
  return lattice_t0(means, given->flow_times, given->flow_step);
}

static double w0_of(const double *means, const void *context) {
  const struct lattice_case *given = context;
  return lattice_w0(means, given->flow_times, given->flow_step);
}

static void report_flow(const struct report *report) {
  const struct lattice_case *given = &report->self->given;
  const int64_t times = given->flow_times;
  const struct lattice_rows rows = {report->self->records.e_clover->array.data,
                                    rows_of(report->self->records.e_clover), times, (int)times};
  const double tau = lattice_average_of(rows.values + times - 1, rows.count, times).tau_int; // the slowest
  const struct lattice_average scales[] = {lattice_jackknife(rows, tau, t0_of, given),
                                           lattice_jackknife(rows, tau, w0_of, given)};
  const char *const names[] = {"t0", "w0"}, *const descriptions[] = {
                                                "where t^2 E is 0.3, in a^2",
                                                "root of where t d(t^2 E)/dt is 0.3, in a"};
  for (int i = 0; i < 2; i++) {
    add_averages(report, names[i], descriptions[i], &scales[i], 0, 0);
    if (isnan(scales[i].mean))
      fw_say("%s: not reached by the end of the flow", names[i]);
    else
      say_average(names[i], scales[i], rows.count);
  }
}

struct window {
  int duration, first, last;
};

static double effective_mass(const double *means, const void *context) {
  const struct window *window = context;
  return lattice_effective_mass(means, window->duration, window->first);
}

static double fitted_mass(const double *means, const void *context) {
  const struct window *window = context;
  return lattice_fit_mass(means, window->duration, window->first, window->last);
}

static struct lattice_average mass_in(struct lattice_rows rows, lattice_estimator *estimator, int first,
                                      int last) {
  const double tau = lattice_average_of(rows.values + (first + last) / 2, rows.count, rows.stride).tau_int;
  return lattice_jackknife(rows, tau, estimator, &(struct window){rows.columns, first, last});
}

static void report_pion(const struct report *report) {
  const struct lattice_case *given = &report->self->given;
  const struct fw_series *pion = report->self->records.pion;
  const int kappas = given->kappa_count, duration = given->size[LATTICE_T];
  struct lattice_average *effective =
      FW_NEW(report->results->arena, struct lattice_average, kappas * duration);
  struct lattice_average *fitted = FW_NEW(report->results->arena, struct lattice_average, kappas);
  for (int i = 0; i < kappas; i++) {
    const struct lattice_rows rows = {(const double *)pion->array.data + i * duration, rows_of(pion),
                                      kappas * duration, duration};
    for (int t = 0; t < duration - 1; t++)
      effective[i * (duration - 1) + t] = mass_in(rows, effective_mass, t, t + 1);
    fitted[i] = mass_in(rows, fitted_mass, given->fit[0], given->fit[1]);
  }
  add_averages(report, "effective_mass", "from t and t + 1, in 1/a", effective,
               given->has_kappa_axis ? kappas : 0, duration - 1);
  report_by_kappa(report, "pion_mass", "of a fit of one cosh, in 1/a", fitted, rows_of(pion));
}

static void report_condensate(const struct report *report) {
  const struct fw_series *series = report->self->records.condensate;
  const int kappas = report->self->given.kappa_count;
  struct lattice_average *averages = FW_NEW(report->results->arena, struct lattice_average, kappas);
  for (int i = 0; i < kappas; i++)
    averages[i] = lattice_average_of((const double *)series->array.data + i, rows_of(series), kappas);
  report_by_kappa(report, "condensate", "Re tr M^-1 / 12 V", averages, rows_of(series));
}

static void add_axes(const struct lattice_case *given, struct fw_contents *results) {
  double *times = FW_NEW(results->arena, double, given->flow_times);
  for (int64_t i = 0; i < given->flow_times; i++)
    times[i] = (double)i * given->flow_step;
  if (given->flow_times)
    fw_add_column(results, "/measurements/flow/time", "a^2", "flow time", times, given->flow_times);
  if (given->has_kappa_axis)
    fw_add_column(results, "/measurements/kappa", "1", "hopping parameter", given->kappas,
                  given->kappa_count);
  const char **paths = FW_NEW(results->arena, const char *, given->file_count);
  for (int64_t i = 0; i < given->file_count; i++)
    paths[i] = given->files[i].path;
  if (given->file_count && !given->has_updates)
    fw_add_array(results, (struct fw_array){"/measurements/file",
                                            "1",
                                            "the file of each row",
                                            FW_STRING,
                                            1,
                                            {given->file_count},
                                            .data = (void *)paths});
}

// Its averages would be those of one configuration, with errors of zero.
static bool has_never_moved(const struct fw_series *accepted) {
  for (int64_t row = 0; row < rows_of(accepted); row++)
    if (((const int32_t *)accepted->array.data)[row])
      return false;
  return rows_of(accepted) >= FEWEST_STUCK_ROWS;
}

fw_status lattice_describe_results(void *context, struct fw_contents *results) {
  const struct lattice *self = context;
  const struct lattice_records *records = &self->records;
  const struct report report = {self, results};
  if (has_never_moved(records->accepted))
    return fw_fail(
        "the chain is stuck: all its %ld trajectories were rejected; raise update.steps, and start again",
        rows_of(records->accepted));
  add_axes(&self->given, results);
  report_gauge(&report);
  if (rows_of(records->delta_h))
    report_trajectories(&report);
  if (rows_of(records->e_clover))
    report_flow(&report);
  if (rows_of(records->pion))
    report_pion(&report);
  if (rows_of(records->condensate))
    report_condensate(&report);
  if (self->quarks.solves)
    fw_say("%ld solves of %.1f iterations on average", self->quarks.solves,
           (double)self->quarks.iterations / (double)self->quarks.solves);
  return FW_OK;
}
