// What is recorded beside the streamed maps and points, and what the user is told of them.
#include "lens/solver.h"

static void describe_model(const struct lens_model *model, struct fw_contents *results) {
  const struct lens_cosmology *cosmology = &model->setting.cosmology;
  fw_add_integer(results, "/model", "halos", model->halo_count);
  fw_add_number(results, "/model", "lens_redshift", model->nearest->z);
  fw_add_number(results, "/model", "kpc_per_arcsec", lens_kpc_per_arcsec(cosmology, model->nearest->z));
  fw_add_number(results, "/model", "H0", cosmology->hubble);
  fw_add_number(results, "/model", "omegaM", cosmology->matter);
  fw_add_number(results, "/model", "omegaX", cosmology->dark_energy);
  fw_add_number(results, "/model", "wX", cosmology->w0);
  fw_add_number(results, "/model", "wa", cosmology->wa);
  if (!model->setting.reference.is_set)
    return;
  fw_add_number(results, "/model", "reference_ra", model->setting.reference.ra);
  fw_add_number(results, "/model", "reference_dec", model->setting.reference.dec);
}

static void describe_grid(const struct lens_model *model, const struct lens_map *map,
                          struct fw_contents *results) {
  const double ratio = lens_ratio(&model->setting.cosmology, model->nearest->z, map->request.z_source);
  fw_add_number(results, "/maps", "source_redshift", map->request.z_source);
  fw_add_number(results, "/maps", "dls_over_ds", ratio);
  fw_add_text(results, "/maps", "method", map->is_tree ? "tree" : "direct");
  fw_add_integer(results, "/maps", "pixels_singular", map->singular_pixels);
  fw_say("maps: Dls/Ds = %.6f", ratio);
  if (map->request.precision != LENS_MIXED)
    return;
  const int64_t euler = lens_map_euler_pixels(map);
  const double percent = 100 / ((double)map->grid.columns * (double)map->grid.rows);
  fw_add_integer(results, "/maps", "pixels_euler", euler);
  fw_add_integer(results, "/maps", "pixels_sis", map->patches.count);
  fw_say("maps: in double precision, %ld pixels near critical lines (%.2g%%) and %ld round halo centres "
         "(%.2g%%)",
         euler, (double)euler * percent, map->patches.count, (double)map->patches.count * percent);
}

fw_status lens_describe_results(void *context, struct fw_contents *results) {
  const struct lens *self = context;
  describe_model(&self->model, results);
  if (self->grid)
    describe_grid(&self->model, self->grid, results);
  int64_t singular_pixels = 0;
  bool has_sky_fits = false;
  for (int i = 0; i < self->map_count; i++) {
    singular_pixels += self->maps[i]->singular_pixels;
    has_sky_fits |= self->maps[i]->request.layers[0].fits_name && self->model.setting.reference.is_set;
  }
  if (singular_pixels)
    fw_say("maps: %ld pixels lie exactly on a singular centre; kappa, gamma and mu are NaN there",
           singular_pixels);
  if (has_sky_fits)
    fw_say("FITS: as in Lenstool the headers are TAN, though x and y are linear in RA and Dec; the two drift "
           "apart "
           "away from the reference point");
  if (self->points) {
    lens_points_describe(self->points, results);
    fw_say("points: %ld in front of the lens (mu = 1), %ld without a valid redshift (NaN)",
           self->points->in_front, self->points->without_redshift);
  }
  if (self->line_finder)
    lens_describe_lines(&self->lines, results);
  if (self->sources)
    lens_sources_describe(self->sources, results);
  if (self->observed)
    lens_describe_prediction(self->observed, &self->prediction, results);
  if (self->observed_samples)
    FW_TRY(lens_observed_samples_describe(self->observed_samples, self->probes, results));
  if (self->chain) {
    fw_add_integer(results, "/samples", "count", self->chain->samples);
    fw_say("samples: only /samples is from the chain; all else is for the .par file's own values, which may "
           "be just a fit's start");
  }
  return lens_write_text_files(self, results);
}
