// Line profiles and thermal spectra: a row of results for each scene, from rings that cover the whole disk.
#include "blackhole/parameters.h"
#include "blackhole/setup.h"
#include "core/counts.h"
#include "core/log.h"

#include <math.h>

// A line needs more directions than a spectrum does, to fill its bins evenly.
enum { LINE_DIRECTIONS = 512, THERMAL_DIRECTIONS = 256 };

// A spectrum needs more rings: a small disk is hottest at its rim, and that alone makes the Wien tail.
enum { FEWEST_LINE_STEPS = 96, FEWEST_THERMAL_STEPS = 200, STEPS_PER_E_FOLDING = 20 };

struct spectra {
  const struct bh_setup *setup;
  struct bh_rings rings; // but for their scenes and their memory
  const struct fw_sheet *sheet;
  double kt0_kev;
};

static int64_t ring_count(const struct bh_rings *rings) {
  return rings->first_ring[BH_SAMPLED_ORDERS];
}

static int64_t group_count(const struct bh_rings *rings) {
  return fw_divide_up(ring_count(rings), BH_RINGS_PER_GROUP);
}

// Returns the bytes taken, and in `bins_bytes` those at the start that must be cleared.
static size_t lay_out_scratch(const struct spectra *self, int64_t scenes, char *memory, struct bh_rings *task,
                              size_t *bins_bytes) {
  struct fw_scratch scratch = {memory};
  const int64_t rings = scenes * ring_count(task), directions = task->directions.count;
  if (task->is_thermal) {
    task->group_areas = fw_take(&scratch, scenes * group_count(task) * BH_TEMPERATURES, FW_FLOAT64);
    task->areas = fw_take(&scratch, scenes * BH_TEMPERATURES, FW_FLOAT64);
  } else {
    task->photon_flux = fw_take(&scratch, rings * task->columns, FW_FLOAT64);
    task->energy_flux = fw_take(&scratch, rings * task->columns, FW_FLOAT64);
    task->totals = fw_take(&scratch, rings * 2, FW_FLOAT64);
  }
  *bins_bytes = scratch.used;
  task->edges = fw_take(&scratch, scenes * BH_SAMPLED_ORDERS * 2 * directions, self->setup->real);
  task->shifts = fw_take(&scratch, rings * directions, self->setup->real);
  task->weights = fw_take(&scratch, rings * directions, self->setup->real);
  return scratch.used;
}

static size_t scratch_bytes(void *context, int64_t scenes) {
  const struct spectra *self = context;
  struct bh_rings task = self->rings;
  return lay_out_scratch(self, scenes, NULL, &task, &(size_t){0});
}

static fw_status add_parts(const struct spectra *self, const struct fw_band *band, const double *parts,
                           int64_t count, int64_t columns, double *sums) {
  const struct bh_sums task = {parts, count, columns, 1, sums};
  return self->setup->kernels->add_parts(band->stream, &task, band->rows, columns);
}

static fw_status compute(void *context, const struct fw_band *band) {
  const struct spectra *self = context;
  const struct blackhole_kernels *kernels = self->setup->kernels;
  struct bh_rings task = self->rings;
  const int64_t rings = ring_count(&task), directions = task.directions.count;
  size_t bins_bytes = 0;
  task.scenes = self->setup->device_scenes + band->first_row;
  lay_out_scratch(self, band->rows, band->scratch, &task, &bins_bytes);
  FW_TRY(kernels->find_edges(band->stream, &task, band->rows * BH_SAMPLED_ORDERS * 2, directions));
  FW_TRY(kernels->sample_rings(band->stream, &task, band->rows * rings, directions));
  FW_TRY(fw_stream_clear(band->stream, band->scratch, bins_bytes));
  if (task.is_thermal) {
    task.spectra = band->layers[0];
    FW_TRY(kernels->bin_temperatures(band->stream, &task, band->rows, group_count(&task)));
    FW_TRY(add_parts(self, band, task.group_areas, group_count(&task), BH_TEMPERATURES, task.areas));
    return kernels->radiate(band->stream, &task, band->rows, task.columns);
  }
  FW_TRY(kernels->bin_redshifts(band->stream, &task, band->rows * rings, BH_BIN_PHASES));
  FW_TRY(add_parts(self, band, task.photon_flux, rings, task.columns, band->layers[0]));
  FW_TRY(add_parts(self, band, task.energy_flux, rings, task.columns, band->layers[1]));
  return add_parts(self, band, task.totals, rings, 2, band->row_sums);
}

// `slope` bounds that of the flux in ln r. The rings do not depend on spin or inclination, so that a scene
// comes out the same in any sweep.
static fw_status plan_rings(struct bh_setup *setup, const char *key, double slope, struct spectra *self) {
  static const int thinning[BH_SAMPLED_ORDERS] = {1, 2, 8, 16, 32};
  const struct fw_node *given = setup->job->parameters;
  struct bh_rings *rings = &self->rings;
  self->setup = setup;
  FW_TRY(bh_read_orders(given, fw_format(setup->job->arena, "%s.orders", key), BH_SAMPLED_ORDERS,
                        "for the whole disk", &rings->orders));
  for (int64_t i = 0; i < setup->sweep.count && setup->real == FW_FLOAT32; i++)
    if (setup->sweep.scenes[i].r_out < 1.05 * setup->sweep.scenes[i].r_in)
      return fw_refuse(
          "%s: the %s of a ring under 5 %% wide is beyond single precision; use precision: double",
          fw_place(given, "precision"), key);
  const int refine = (int)fw_integer(fw_find(given, key), "refine");
  const double innermost = fw_word(given, "disk.r_in") == 0 ? 1 : fw_number(given, "disk.r_in");
  const double e_foldings = log(fw_number(given, "disk.r_out") / innermost) * slope;
  // Within 3 r_g the redshift falls so steeply that the tail comes from the very edge.
  const int thermal_steps = FEWEST_THERMAL_STEPS * (fw_number(given, "disk.r_out") < 3 ? 6 : 1);
  const int fewest_steps = rings->is_thermal ? thermal_steps : FEWEST_LINE_STEPS;
  const int steps = refine * (int)fmax(fewest_steps, STEPS_PER_E_FOLDING * e_foldings);
  for (int order = 0; order < BH_SAMPLED_ORDERS; order++)
    rings->first_ring[order + 1] =
        rings->first_ring[order] + (rings->orders >> order & 1 ? steps / thinning[order] + 1 : 0);
  bh_plan_directions(setup, &rings->directions,
                     refine * (rings->is_thermal ? THERMAL_DIRECTIONS : LINE_DIRECTIONS));
  const double bytes = (double)scratch_bytes(self, 1);
  if (bytes > 1e9)
    return fw_refuse("%s: the %s of this disk would take %s a scene, and may take 1 GB; lower refine%s",
                     fw_place(given, key), key, fw_bytes_label(bytes).text,
                     rings->is_thermal ? "" : " or bins");
  return FW_OK;
}

static int64_t rays_of_scene(const struct bh_rings *rings) {
  int64_t rays = ring_count(rings);
  for (int order = 0; rings->orders >> order; order++)
    rays += 2 * bh_bisections(order);
  return rays * rings->directions.count;
}

static void add_sheet(struct spectra *self, struct fw_sheet sheet) {
  sheet.rows = sheet.row_multiple = 1;
  sheet.lacks_row_axis = true;
  sheet.columns = self->rings.columns;
  sheet.work_per_row = (double)rays_of_scene(&self->rings);
  sheet.scratch_bytes = scratch_bytes;
  sheet.compute = compute;
  sheet.context = self;
  self->sheet = bh_add_sheet(self->setup->job, &self->setup->sweep, sheet);
}

// `count` values of g, from `offset` bins past the first edge, times `unit`.
static double *g_values(struct fw_arena *arena, const struct spectra *self, double offset, int64_t count,
                        double unit) {
  const struct fw_node *given = self->setup->job->parameters;
  const double first = fw_number(given, "line_profile.g.0"), last = fw_number(given, "line_profile.g.1");
  double *values = FW_NEW(arena, double, count);
  for (int64_t i = 0; i < count; i++) {
    const double fraction = ((double)i + offset) / (double)self->rings.columns;
    values[i] = unit * (first * (1 - fraction) + last * fraction);
  }
  return values;
}

static fw_status plan_line_profile(struct bh_setup *setup, void **context) {
  struct fw_job *job = setup->job;
  const struct fw_node *given = fw_find(job->parameters, "line_profile");
  const double first = fw_number(given, "g.0"), last = fw_number(given, "g.1");
  const int64_t bins = fw_integer(given, "bins");
  if (last - first < 1e-6)
    return fw_refuse(
        "%s: line_profile.g takes a lower and then a higher edge, at least 1e-6 apart, not [%g, %g]",
        fw_place(given, "g"), first, last);
  struct spectra *self = *context = FW_NEW(job->arena, struct spectra, 1);
  self->rings =
      (struct bh_rings){.columns = bins, .first_g = first, .bin_width = (last - first) / (double)bins};
  FW_TRY(
      plan_rings(setup, "line_profile", fmax(fabs(setup->sweep.scenes->emissivity_exponent + 2), 1.5), self));
  add_sheet(
      self,
      (struct fw_sheet){
          .column_axis = {"/line_profile/g",
                          "1",
                          "middle of each bin",
                          FW_FLOAT64,
                          1,
                          {bins},
                          .data = g_values(job->arena, self, 0.5, bins, 1)},
          .layers = {{"/line_profile/photon_flux", "r_g^2", "g^3 r^q times area, in each bin", FW_FLOAT64},
                     {"/line_profile/energy_flux", "r_g^2", "g^4 r^q times area, in each bin", FW_FLOAT64}},
          .layer_count = 2,
          .sums_per_row = 2});
  fw_say("line profile: %ld bins of g from %g to %g", bins, first, last);
  return FW_OK;
}

static void describe_line_profile(const void *context, struct fw_contents *results) {
  const struct spectra *self = context;
  const struct bh_sweep *sweep = &self->setup->sweep;
  const int64_t edges = self->rings.columns + 1;
  const double rest_energy = fw_number(self->setup->job->parameters, "line_profile.rest_energy_kev");
  fw_add_column(results, "/line_profile/edges", "1", "of the bins, as observed over emitted energy",
                g_values(results->arena, self, 0, edges, 1), edges);
  if (rest_energy > 0)
    fw_add_column(results, "/line_profile/energy_edges", "keV", "of the bins",
                  g_values(results->arena, self, 0, edges, rest_energy), edges);
  double *totals = FW_NEW(results->arena, double, sweep->count), most_outside = 0;
  for (int64_t scene = 0; scene < sweep->count; scene++) {
    totals[scene] = fw_sheet_total_of_rows(self->sheet, 0, scene, 1);
    most_outside = fmax(most_outside, fw_sheet_total_of_rows(self->sheet, 1, scene, 1) / totals[scene]);
  }
  bh_add_scene_values(results, sweep, "/line_profile/total_flux", "r_g^2",
                      "the line's energy flux, inside the bins or not", totals);
  if (!sweep->has_axes)
    fw_say("line profile: energy flux %.6g", totals[0]);
  if (most_outside > 1e-3)
    fw_warn("%s%.3g %% of the line's flux lies outside line_profile.g", sweep->has_axes ? "up to " : "",
            100 * most_outside);
}

const struct bh_part bh_line_profile_part = {"line_profile", plan_line_profile, describe_line_profile};

// Sets k T0, and the factor from the rings' sum to photons / (cm^2 s keV). Returns the corrected k T0.
static double scale_spectrum(const struct fw_node *given, struct spectra *self) {
  const double c = 299792458, stefan_boltzmann = 5.670374419e-8, kev_per_kelvin = 8.617333262e-8;
  const double planck_kev_s = 4.135667696e-18, gm_sun = 1.3271244e20, kpc = 3.0856775814913673e19;
  const double gm = gm_sun * fw_number(given, "mass_msun"), r_g = gm / (c * c);
  const double kg_per_s = 1e-3 * fw_number(given, "accretion_g_per_s");
  self->kt0_kev = kev_per_kelvin * pow(3 * gm * kg_per_s / (8 * M_PI * pow(r_g, 3) * stefan_boltzmann), 0.25);
  const double correction = fw_number(given, "color_correction"), kt = correction * self->kt0_kev;
  const double angle = r_g / (kpc * fw_number(given, "distance_kpc"));
  self->rings.scale = 2 / (pow(planck_kev_s, 3) * pow(100 * c, 2)) * pow(angle * kt, 2) / pow(correction, 4);
  return kt;
}

static fw_status plan_spectrum(struct bh_setup *setup, void **context) {
  struct fw_job *job = setup->job;
  struct spectra *self = *context = FW_NEW(job->arena, struct spectra, 1);
  double *energies = NULL;
  int64_t count = 0;
  FW_TRY(bh_read_values(job->arena, job->parameters, "spectrum.energies_kev", &energies, &count));
  self->rings = (struct bh_rings){.is_thermal = true, .columns = count};
  const double kt = scale_spectrum(fw_find(job->parameters, "spectrum"), self);
  double *ratios = FW_NEW(job->arena, double, count);
  for (int64_t i = 0; i < count; i++)
    ratios[i] = energies[i] / kt;
  bh_plan_upload(setup, (void *)&self->rings.energies, ratios, (size_t)count * sizeof(double));
  FW_TRY(plan_rings(setup, "spectrum", 1.5, self));
  add_sheet(
      self,
      (struct fw_sheet){
          .column_axis = {"/spectrum/energy", "keV", "as observed", FW_FLOAT64, 1, {count}, .data = energies},
          .layers = {{"/spectrum/photon_flux", "1 / (cm^2 s keV)", "of the whole disk", FW_FLOAT64}},
          .layer_count = 1});
  fw_say("spectrum: %ld energies; k T0 is %.6g keV", count, self->kt0_kev);
  return FW_OK;
}

static void describe_spectrum(const void *context, struct fw_contents *results) {
  fw_add_number(results, "/spectrum", "kt0_kev", ((const struct spectra *)context)->kt0_kev);
}

const struct bh_part bh_spectrum_part = {"spectrum", plan_spectrum, describe_spectrum};
