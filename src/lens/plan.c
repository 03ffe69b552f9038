// From the case's keys to what will be computed.
#include "lens/layers.h"
#include "lens/parameters.h"
#include "lens/solver.h"

#include <math.h>

enum { CSV_ROW_BYTES = 200 };

static void plan_points(struct lens *self, const struct lens_catalog *catalog) {
  struct fw_job *job = self->job;
  const unsigned quantities =
      lens_selected_quantities(fw_word_set(job->parameters, "maps") | LENS_DEFAULT_MAP_WORDS);
  struct fw_sheet sheet;
  self->points = lens_points_plan(job->arena, &self->model, &job->device, catalog, quantities, &sheet);
  fw_add_sheet(job, &sheet);
  job->plan.device_bytes += 3.0 * (double)catalog->count * sizeof(double);
  job->plan.output_bytes += (double)catalog->count * (5 * sizeof(double) + CSV_ROW_BYTES);
  fw_say("points: %ld from %s, in %s, %s", catalog->count, catalog->path,
         catalog->ra ? "RA and Dec" : "x and y",
         catalog->has_redshifts ? "each at its own redshift" : "all at source_redshift");
}

static fw_status read_model(struct lens *self) {
  const struct fw_node *given = self->job->parameters;
  const struct lens_model *model = &self->model;
  FW_TRY(lens_read_model(&self->job->inputs, fw_text(given, "model"),
                         fw_is_given(given, "model") ? fw_place(given, "model") : NULL,
                         fw_find(given, "profile_5"), &self->model));
  const struct lens_cosmology *cosmology = &model->setting.cosmology;
  fw_say("model: %ld halo%s at z = %g%s; H0 = %g, omegaM = %g, omegaX = %g; %.4f kpc an arcsec",
         model->halo_count, model->halo_count == 1 ? "" : "s", model->nearest->z,
         lens_has_one_plane(model) ? "" : fw_format(self->job->arena, " to %g", model->farthest->z),
         cosmology->hubble, cosmology->matter, cosmology->dark_energy,
         lens_kpc_per_arcsec(cosmology, model->nearest->z));
  FW_LOCAL_ARENA(scratch);
  if (lens_terms_for_source(&scratch, model, HUGE_VAL).count == 0)
    return fw_refuse("%s: no halo has any strength; give this one its v_disp, masse, gamma or pmass",
                     model->halos->place);
  if (lens_has_one_plane(model))
    return FW_OK;
  if (fw_word_set(given, "maps") & LENS_ONE_PLANE_MAP_WORDS)
    return fw_refuse(
        "%s: time and mass need a single lens redshift, but %s has z = %g and %s has %g; leave them out",
        fw_place(given, "maps"), model->nearest->place, model->nearest->z, model->farthest->place,
        model->farthest->z);
  fw_warn(
      "%s: the halos lie at several redshifts; as in Lenstool they are added in one plane, each with its own "
      "Dls/Ds, which is not multi-plane ray tracing",
      model->farthest->place);
  return FW_OK;
}

static fw_status read_chain(struct lens *self) {
  const struct fw_node *key = fw_find(self->job->parameters, "samples");
  if (key) {
    self->chain = FW_NEW(self->job->arena, struct lens_chain, 1);
    FW_TRY(lens_read_chain(&self->job->inputs, fw_text(key, "file"), fw_place(key, "file"),
                           fw_integer(key, "count"), &self->model, self->chain));
    fw_say("samples: %ld of the %ld rows of %s", self->chain->samples, self->chain->rows, self->chain->path);
  }
  for (int64_t i = 0; i < self->model.potfile_count * LENS_LAWS; i++)
    if (self->model.potfiles[i / LENS_LAWS].warnings[i % LENS_LAWS])
      fw_warn("%s", self->model.potfiles[i / LENS_LAWS].warnings[i % LENS_LAWS]);
  return FW_OK;
}

// `is_needed` is set where source_redshift has been found to matter.
static fw_status check_source_redshift(const struct lens *self, bool *is_needed) {
  const struct fw_node *key = fw_find(self->job->parameters, "source_redshift");
  *is_needed = true;
  return lens_check_source(&self->model, key->number, key->place, "source_redshift");
}

static fw_status read_catalog(struct lens *self, const char *name, bool *needs_redshift,
                              struct lens_catalog *catalog) {
  const struct fw_node *given = self->job->parameters;
  FW_TRY(lens_read_catalog(&self->job->inputs, fw_find(given, name), &self->model,
                           fw_number(given, "source_redshift"), catalog));
  return catalog->has_redshifts ? FW_OK : check_source_redshift(self, needs_redshift);
}

static fw_status plan_searches(struct lens *self, const struct lens_map_request *common,
                               bool *needs_redshift) {
  struct fw_job *job = self->job;
  const struct fw_node *given = job->parameters, *observed = fw_find(given, "observed");
  if (fw_find(given, "sources")) {
    struct lens_catalog catalog;
    FW_TRY(read_catalog(self, "sources", needs_redshift, &catalog));
    lens_sources_plan(job, &catalog, self->sources = FW_NEW(job->arena, struct lens_sources, 1));
  }
  if (observed && observed->number != 0) {
    self->observed = FW_NEW(job->arena, struct lens_observed, 1);
    FW_TRY(lens_read_observed(&job->inputs, observed, &self->model, self->chain, self->observed));
    fw_say("observed: %ld images in %ld families from %s", self->observed->count,
           self->observed->family_count, self->observed->path);
  }
  if (self->observed && self->chain)
    lens_observed_samples_plan(job, self->observed, self->chain,
                               self->observed_samples = FW_NEW(job->arena, struct lens_observed_samples, 1));
  if (fw_flag(given, "critical_lines")) {
    if (common->size[0] == 0)
      return fw_refuse(
          "%s: critical lines are traced on the grid; for them alone, keep it and give `maps: []`",
          fw_place(given, "critical_lines"));
    self->line_finder = FW_NEW(job->arena, struct lens_line_finder, 1);
    job->plan.device_bytes +=
        (double)lens_line_finder_plan(job->arena, &self->model, &job->device, *common, self->line_finder);
  }
  job->plan.ends_with_sheets = !self->sources && !self->observed && !self->line_finder;
  if (job->plan.ends_with_sheets)
    return FW_OK;
  self->probe_count = (int)fw_max(self->sources ? self->sources->probe_count : 1,
                                  self->observed_samples ? self->observed_samples->probe_count : 1);
  job->plan.device_bytes += self->probe_count * (double)lens_probe_bytes(&self->model);
  job->plan.steps++;
  job->plan.split =
      job->plan.split ? job->plan.split : "each rank takes a share of the sources and of the grid's rows";
  return FW_OK;
}

static void drop_idle_keys(struct lens *self, bool needs_redshift) {
  struct fw_node *given = self->job->parameters;
  if (!self->grid)
    fw_drop_key(given, "fits", "there are no maps");
  if (fw_word(given, "precision") != LENS_MIXED || self->map_count == 0)
    fw_drop_key(given, "tolerance", "only maps in mixed precision have one");
  if (self->map_count > 0)
    return;
  fw_drop_key(given, "precision", "all but maps are always in double precision");
  if (!self->line_finder)
    fw_drop_key(given, "method", "all but maps and critical lines take the direct sum");
  if (!needs_redshift)
    fw_drop_key(given, "source_redshift", "every row has its own");
}

fw_status lens_plan(struct fw_job *job, void **context) {
  struct lens *self = *context = FW_NEW(job->arena, struct lens, 1);
  const struct fw_node *given = job->parameters;
  struct lens_map_request common = {.z_source = fw_number(given, "source_redshift"),
                                    .method = fw_word(given, "method"),
                                    .precision = fw_word(given, "precision"),
                                    .tolerance = fw_number(given, "tolerance")};
  bool needs_redshift = false;
  self->job = job;
  FW_TRY(read_model(self));
  FW_TRY(read_chain(self));
  if (fw_word(given, "grid") < 0) {
    FW_TRY(check_source_redshift(self, &needs_redshift));
    FW_TRY(lens_plan_grid(self, &common));
  }
  if (fw_flag(given, "runmode"))
    FW_TRY(lens_plan_runmode(self, &common));
  if (fw_find(given, "points")) {
    struct lens_catalog catalog;
    FW_TRY(read_catalog(self, "points", &needs_redshift, &catalog));
    plan_points(self, &catalog);
  }
  if (self->chain && self->grid)
    self->grid_samples = lens_sample_sheet_plan(job, self->chain, &self->model, self->grid, NULL);
  if (self->chain && self->points)
    self->point_samples = lens_sample_sheet_plan(job, self->chain, &self->model, NULL, self->points);
  FW_TRY(plan_searches(self, &common, &needs_redshift));
  if (job->plan.steps == 0)
    return fw_refuse(
        "%s: with no maps, points, critical lines, sources or observed images there is nothing to compute",
        fw_place(given, "grid"));
  if (self->chain && !self->grid && !self->points && !self->observed)
    fw_warn("%s: samples has no effect without maps, points or observed images", fw_place(given, "samples"));
  drop_idle_keys(self, needs_redshift);
  job->plan.files = lens_text_file_names(self);
  return FW_OK;
}
