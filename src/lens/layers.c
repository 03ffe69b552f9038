#include "lens/layers.h"

#include <math.h>

static const struct {
  const char *name, *units, *description;
  int word; // in the key `maps`, or -1
} labels[LENS_QUANTITIES] = {
    [LENS_ALPHA_X] = {"alpha_x", "arcsec", "deflection towards the west: the source is at x - alpha_x", 0},
    [LENS_ALPHA_Y] = {"alpha_y", "arcsec", "deflection towards the north: the source is at y - alpha_y", 0},
    [LENS_KAPPA] = {"kappa", "1", "convergence, (psi_xx + psi_yy)/2", 1},
    [LENS_GAMMA1] = {"gamma1", "1", "shear, (psi_xx - psi_yy)/2", 2},
    [LENS_GAMMA2] = {"gamma2", "1", "shear, psi_xy", 2},
    [LENS_MU] = {"mu", "1", "magnification, with the sign of the image's parity", 3},
    [LENS_PSI] = {"psi", "arcsec2", "lensing potential", 4},
    [LENS_TIME] = {"time", "d", "arrival time of an image here, up to a constant", 5},
    [LENS_MASS] = {"mass", "10**12 solMass/kpc2", "surface mass density", 6},
    [LENS_ABS_MU] = {"abs_mu", "1", "magnification, without its sign", -1},
    [LENS_MAGNITUDES] = {"magnitudes", "mag", "2.5 log10 |mu|", -1},
    [LENS_ABS_GAMMA] = {"abs_gamma", "1", "size of the shear", -1},
};

const char *lens_quantity_name(enum lens_quantity quantity) {
  return labels[quantity].name;
}

struct fw_layer lens_layer(struct fw_arena *arena, const char *group, enum lens_quantity quantity) {
  return (struct fw_layer){.path = group ? fw_format(arena, "%s/%s", group, labels[quantity].name) : NULL,
                           .units = labels[quantity].units,
                           .description = labels[quantity].description,
                           .element = FW_FLOAT64};
}

unsigned lens_selected_quantities(uint64_t words) {
  unsigned selected = 0;
  for (int quantity = 0; quantity < LENS_QUANTITIES; quantity++)
    if (labels[quantity].word >= 0 && words >> labels[quantity].word & 1)
      selected |= 1U << quantity;
  return selected;
}

// As Lenstool writes it: the first pixel is at (xmin, ymin), so east is on the left.
static void add_axis(struct fw_arena *arena, const struct lens_reference *reference,
                     const struct lens_map_request *request, int axis, struct fw_fits_image *image) {
  static const char *const sky_types[] = {"RA---TAN", "DEC--TAN"};
  const double first = request->range[axis][0],
               step = (request->range[axis][1] - first) / (double)(request->size[axis] - 1);
  const bool on_sky = reference->is_set;
  const int n = axis + 1;
  fw_fits_add_text(arena, image, fw_format(arena, "CTYPE%d", n), on_sky ? sky_types[axis] : "LINEAR", NULL);
  fw_fits_add_text(arena, image, fw_format(arena, "CUNIT%d", n), on_sky ? "deg" : "arcsec", NULL);
  fw_fits_add_number(arena, image, fw_format(arena, "CRVAL%d", n),
                     !on_sky ? first
                     : axis  ? reference->dec
                             : reference->ra,
                     NULL);
  fw_fits_add_number(arena, image, fw_format(arena, "CRPIX%d", n), on_sky ? 1 - first / step : 1, NULL);
  fw_fits_add_number(arena, image, fw_format(arena, "CDELT%d", n),
                     !on_sky ? step : (axis ? step : -step) / 3600, NULL);
}

void lens_add_fits(struct fw_arena *arena, const struct lens_model *model,
                   const struct lens_map_request *request, const char *name, struct fw_layer *layer) {
  struct fw_fits_image *image = &layer->fits;
  layer->fits_name = name;
  *image = (struct fw_fits_image){request->size[0], request->size[1]};
  add_axis(arena, &model->setting.reference, request, 0, image);
  add_axis(arena, &model->setting.reference, request, 1, image);
  if (model->setting.reference.is_set) {
    fw_fits_add_number(arena, image, "EQUINOX", 2000, NULL);
    fw_fits_add_text(arena, image, "RADESYS", "FK5", NULL);
    fw_fits_add_text(arena, image, "RADECSYS", "FK5", "the older name, as Lenstool writes it");
  }
  fw_fits_add_text(arena, image, "BUNIT", layer->units, NULL);
  fw_fits_add_text(arena, image, "QUANTITY", layer->description, NULL);
  fw_fits_add_number(arena, image, "ZLENS", model->nearest->z, "redshift of the nearest lens plane");
  if (isfinite(request->z_source))
    fw_fits_add_number(arena, image, "ZSOURCE", request->z_source, "source redshift");
  fw_fits_add_number(arena, image, "DLS_DS",
                     lens_ratio(&model->setting.cosmology, model->nearest->z, request->z_source),
                     "Dls/Ds of that plane");
}

void lens_set_factors(const struct lens_model *model, double z_source, double *time_factor,
                      double *mass_factor) {
  const struct lens_cosmology *cosmology = &model->setting.cosmology;
  const double ratio = lens_ratio(cosmology, model->nearest->z, z_source);
  *time_factor = lens_days_per_arcsec2(cosmology, model->nearest->z) / ratio;
  *mass_factor = lens_critical_mass_per_kpc2(cosmology, model->nearest->z) / ratio;
}
