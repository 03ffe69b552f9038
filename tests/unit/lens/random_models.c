#include "tests/unit/lens/random_models.h"

#include "tests/unit/unit.h"

double log_uniform(double low, double high) {
  return exp(random_between(log(low), log(high)));
}

static struct lens_halo random_halo(double spread, double most_v_disp) {
  static const enum lens_profile profiles[] = {
      LENS_PROFILE_DPIE, LENS_PROFILE_DPIE,       LENS_PROFILE_DPIE, LENS_PROFILE_PIEMD, LENS_PROFILE_SIE,
      LENS_PROFILE_SIS,  LENS_PROFILE_POINT_MASS, LENS_PROFILE_NFW,  LENS_PROFILE_SHEAR, LENS_PROFILE_SHEET};
  struct lens_halo halo = {.profile = profiles[random_below(FW_COUNT_OF(profiles))],
                           .z = 0.4,
                           .x = random_between(-spread, spread),
                           .y = random_between(-spread, spread),
                           .ellipticity = random_below(5) ? random_between(0, 0.95) : 0,
                           .angle = random_between(-400, 400),
                           .v_disp = random_between(0.3, 1) * most_v_disp,
                           .core = log_uniform(0.01, 30)};
  halo.cut = halo.core * log_uniform(1.5, 300);
  halo.mass = 1e-4 * halo.v_disp * halo.v_disp;
  halo.surface_density = 1e-7 * halo.v_disp * halo.v_disp;
  if (halo.profile == LENS_PROFILE_SHEAR)
    halo.ellipticity *= 1e-3 * most_v_disp / 4;
  if (halo.profile == LENS_PROFILE_NFW)
    halo.core = log_uniform(3, 100);
  else if (random_below(4) == 0)
    halo.core = 0;
  return halo;
}

struct lens_model random_model(struct fw_arena *arena, int halos, struct lens_map_request *request) {
  struct lens_model model = {.setting.cosmology = {70, 0.3, 0.7, -1},
                             .halos = FW_NEW(arena, struct lens_halo, halos),
                             .halo_count = halos};
  lens_cosmology_prepare(&model.setting.cosmology);
  const double half_width = log_uniform(3, 100), shift = random_below(3) ? 0 : 5000;
  for (int i = 0; i < halos; i++) {
    model.halos[i] = i ? random_halo(2 * half_width, 500 / sqrt(halos)) : random_halo(half_width / 2, 1000);
    model.halos[i].x += shift;
  }
  model.nearest = model.farthest = model.halos;
  *request = (struct lens_map_request){
      .size = {2 + random_below(200), 2 + random_below(130)},
      .range = {{shift - half_width, shift + half_width}, {-half_width * random_between(0.3, 1), half_width}},
      .z_source = HUGE_VAL,
      .tolerance = 1e-3,
      .layer_count = LAYERS};
  for (int layer = 0; layer < LAYERS; layer++)
    request->quantities[layer] = layer;
  return model;
}
