// What is measured on a configuration, and the series that it goes into.
#include "lattice/flow.h"
#include "lattice/lattice.h"

// A row has `first` by `second` values; an extent of 0 is left out.
static struct fw_series *create_series(struct lattice *self, const char *path, const char *description,
                                       enum fw_element element, int64_t first, int64_t second) {
  struct fw_array array = {path, "1", description, element, 1};
  if (first)
    array.shape[array.axes++] = first;
  if (second)
    array.shape[array.axes++] = second;
  return fw_series_create(self->job, array);
}

static struct fw_series *create_column(struct lattice *self, const char *path, const char *description) {
  return create_series(self, path, description, FW_FLOAT64, 0, 0);
}

static void create_measurements(struct lattice *self) {
  const struct lattice_case *given = &self->given;
  struct lattice_records *records = &self->records;
  const int kappas = given->has_kappa_axis ? given->kappa_count : 0;
  if (given->has_updates)
    records->update =
        create_series(self, "/measurements/update", "updates since thermalization", FW_INT64, 0, 0);
  if (given->loop_space)
    records->wilson_loops =
        create_series(self, "/measurements/wilson_loops", "Re tr / 3 of the rectangle, as [n][R - 1][T - 1]",
                      FW_FLOAT64, given->loop_space, given->loop_time);
  if (given->flow_times) {
    records->e_plaquette = create_series(self, "/measurements/flow/e_plaquette", "36 (1 - P), in a^-4",
                                         FW_FLOAT64, given->flow_times, 0);
    records->e_clover =
        create_series(self, "/measurements/flow/e_clover", "energy density of the clover field, in a^-4",
                      FW_FLOAT64, given->flow_times, 0);
    records->charge = create_series(self, "/measurements/flow/q", "topological charge of the clover field",
                                    FW_FLOAT64, given->flow_times, 0);
  }
  if (given->has_pion)
    records->pion = create_series(self, "/measurements/pion",
                                  "sum of |S|^2 over each time slice, with no factor of 2 kappa", FW_FLOAT64,
                                  kappas, given->size[LATTICE_T]);
  if (given->noise_vectors)
    records->condensate =
        create_series(self, "/measurements/condensate", "Re tr M^-1 / 12 V", FW_FLOAT64, kappas, 0);
}

void lattice_create_records(struct lattice *self) {
  struct lattice_records *records = &self->records;
  records->plaquette = create_column(self, "/series/plaquette", "mean of Re tr / 3 over all plaquettes");
  records->spatial =
      create_column(self, "/series/plaquette_spatial", "the same over the planes xy, xz and yz");
  records->temporal =
      create_column(self, "/series/plaquette_temporal", "the same over the planes xt, yt and zt");
  records->link_trace = create_column(self, "/series/link_trace", "mean of Re tr / 3 over all links");
  records->polyakov =
      create_series(self, "/series/polyakov", "mean over space of the Polyakov loop", FW_COMPLEX128, 0, 0);
  if (self->given.is_hmc) {
    records->delta_h = create_column(self, "/series/delta_h", "change of the energy along the trajectory");
    records->accepted =
        create_series(self, "/series/accepted", "1 where the trajectory was accepted", FW_INT32, 0, 0);
  }
  if (self->given.measure_every)
    create_measurements(self);
}

double lattice_record_bytes(const struct lattice *self) {
  const struct lattice_case *given = &self->given;
  const int64_t measurements = given->measure_every ? given->count / given->measure_every : 0;
  const int64_t row = 1 + given->loop_space * given->loop_time + 3 * given->flow_times +
                      given->kappa_count * (given->size[LATTICE_T] + 1);
  return sizeof(double) * (8 * (double)given->count + (double)measurements * (double)row);
}

void lattice_record(const struct lattice *self, struct fw_series *series, const void *row) {
  if (series && self->job->purpose == FW_RUN)
    fw_series_append(series, row);
}

fw_status lattice_measure_series(struct lattice *self) {
  const struct lattice_records *records = &self->records;
  struct lattice_plaquettes plaquettes;
  struct lattice_complex polyakov;
  FW_TRY(lattice_plaquettes(&self->field, self->given.twist, &plaquettes));
  FW_TRY(lattice_polyakov_loop(&self->polyakov, &polyakov));
  if (!fw_is_finite(FW_FLOAT64, &plaquettes.all, 1))
    return fw_fail("the links are no longer finite");
  lattice_record(self, records->plaquette, &plaquettes.all);
  lattice_record(self, records->spatial, &plaquettes.spatial);
  lattice_record(self, records->temporal, &plaquettes.temporal);
  lattice_record(self, records->link_trace, &plaquettes.link_trace);
  lattice_record(self, records->polyakov, &polyakov);
  return FW_OK;
}

static fw_status measure_flow(struct lattice *self, struct fw_arena *arena) {
  const int64_t times = self->given.flow_times;
  const struct lattice_flow_history history = {FW_NEW(arena, double, times), FW_NEW(arena, double, times),
                                               FW_NEW(arena, double, times)};
  FW_TRY(lattice_copy_field(&self->spare, &self->field));
  FW_TRY(lattice_flow(&self->spare, self->momenta, self->given.flow_step, times - 1, history));
  lattice_record(self, self->records.e_plaquette, history.e_plaquette);
  lattice_record(self, self->records.e_clover, history.e_clover);
  lattice_record(self, self->records.charge, history.charge);
  return FW_OK;
}

static fw_status measure_quarks(struct lattice *self, struct fw_arena *arena, int64_t number) {
  const struct lattice_case *given = &self->given;
  const int64_t duration = given->size[LATTICE_T];
  const struct lattice_dice dice = {given->seed, (uint32_t)number, LATTICE_FOR_CONDENSATE};
  double *pions = FW_NEW(arena, double, given->kappa_count *duration),
         *condensates = FW_NEW(arena, double, given->kappa_count);
  FW_TRY(lattice_quarks_follow_links(&self->quarks));
  for (int i = 0; i < given->kappa_count; i++) {
    if (given->has_pion)
      FW_TRY(lattice_pion(&self->quarks, given->is_pion_charged ? &self->antiquark : NULL, given->kappas[i],
                          given->residual, pions + i * duration));
    if (given->noise_vectors)
      FW_TRY(lattice_condensate(&self->quarks, given->kappas[i], given->residual, given->noise_vectors, dice,
                                &condensates[i]));
  }
  lattice_record(self, self->records.pion, pions);
  lattice_record(self, self->records.condensate, condensates);
  return FW_OK;
}

fw_status lattice_measure(struct lattice *self, int64_t number) {
  FW_LOCAL_ARENA(arena);
  const struct lattice_case *given = &self->given;
  if (given->has_pion || given->noise_vectors)
    FW_TRY(measure_quarks(self, &arena, number));
  if (given->loop_space) {
    double *loops = FW_NEW(&arena, double, given->loop_space * given->loop_time);
    FW_TRY(
        lattice_wilson_loops(&self->field, given->loop_space, given->loop_time, self->loop_scratch, loops));
    lattice_record(self, self->records.wilson_loops, loops);
  }
  if (given->flow_times)
    FW_TRY(measure_flow(self, &arena));
  lattice_record(self, self->records.update, &number);
  return FW_OK;
}
