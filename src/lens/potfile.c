// A potfile: a catalog of cluster galaxies, and the laws that scale a halo to each one's luminosity.
#include "lens/lenstool_catalog.h"

#include <math.h>

// `keyword flag v1 v2`: the value is v1 whatever the flag, which says that a fit would vary it.
static fw_status read_law(struct fw_arena *arena, const struct lens_section *section, const char *keyword,
                          enum lens_law law, struct lens_potfile *potfile) {
  const struct lens_line *line = lens_par_line(section, keyword);
  double flag = 0;
  FW_TRY(lens_par_value(line, 0, &flag));
  FW_TRY(lens_par_value(line, 1, &potfile->laws[law]));
  potfile->warnings[law] =
      flag == 0
          ? NULL
          : fw_format(arena,
                      "%s: %s is free in the fit, and %g is only %s; the best fit is in Lenstool's best.par",
                      line->place, keyword, potfile->laws[law],
                      flag == 1 ? "its lower limit" : "the centre of its prior");
  return FW_OK;
}

// Here a radius in arcsec beats the one in kpc.
static fw_status read_radii(struct fw_arena *arena, const struct lens_section *section, double kpc_per_arcsec,
                            double *core, struct lens_potfile *potfile) {
  double core_kpc = 0, *cut = &potfile->laws[LENS_LAW_CUT];
  FW_TRY(lens_par_number(section, "core", core));
  FW_TRY(lens_par_number(section, "corekpc", &core_kpc));
  FW_TRY(read_law(arena, section, "cut", LENS_LAW_CUT, potfile));
  if (*core == 0)
    *core = core_kpc / kpc_per_arcsec;
  if (*cut != 0)
    return FW_OK;
  *cut = HUGE_VAL;
  FW_TRY(read_law(arena, section, "cutkpc", LENS_LAW_CUT, potfile));
  *cut /= kpc_per_arcsec;
  return FW_OK;
}

static fw_status refuse_scatter(const struct lens_section *section, const char *keyword) {
  double flag = 0;
  FW_TRY(lens_par_number(section, keyword, &flag));
  return flag == 0
             ? FW_OK
             : fw_refuse(
                   "%s: %s draws the galaxies at random, which cannot be repeated; use Lenstool's best.par",
                   lens_par_place(section, keyword), keyword);
}

// `common` is what all galaxies share, with the core of one of magnitude mag0.
static fw_status read_laws(struct fw_arena *arena, const struct lens_section *section,
                           const struct lens_setting *setting, struct lens_halo *common,
                           struct lens_potfile *potfile) {
  *potfile = (struct lens_potfile){.laws = {[LENS_LAW_V_DISP_SLOPE] = 4, [LENS_LAW_CUT_SLOPE] = 4}};
  FW_TRY(lens_read_profile(lens_par_line(section, "type"), setting, &common->profile));
  if (common->profile != LENS_PROFILE_DPIE && common->profile != LENS_PROFILE_PIEMD &&
      common->profile > LENS_PROFILE_SIE)
    return fw_refuse("%s: a potfile's type must be 81, 8, 1 or 0", lens_par_place(section, "type"));
  FW_TRY(refuse_scatter(section, "vdscatter"));
  FW_TRY(refuse_scatter(section, "rcutscatter"));
  FW_TRY(lens_read_redshift(section, setting, &common->z));
  FW_TRY(read_radii(arena, section, lens_kpc_per_arcsec(&setting->cosmology, common->z), &common->core,
                    potfile));
  FW_TRY(read_law(arena, section, "sigma", LENS_LAW_V_DISP, potfile));
  FW_TRY(read_law(arena, section, "vdslope", LENS_LAW_V_DISP_SLOPE, potfile));
  FW_TRY(read_law(arena, section, "slope", LENS_LAW_CUT_SLOPE, potfile));
  if (!lens_par_line(section, "sigma") ||
      (common->profile == LENS_PROFILE_DPIE && isinf(potfile->laws[LENS_LAW_CUT])))
    return fw_refuse("%s: a potfile needs `sigma` and, for type 81, `cut` or `cutkpc`", section->place);
  if (potfile->laws[LENS_LAW_V_DISP_SLOPE] == 0 || potfile->laws[LENS_LAW_CUT_SLOPE] == 0)
    return fw_refuse("%s: a slope cannot be 0; the usual one is 4",
                     lens_par_place(section, potfile->laws[LENS_LAW_CUT_SLOPE] == 0 ? "slope" : "vdslope"));
  return FW_OK;
}

void lens_scale_galaxy(const struct lens_potfile *potfile, struct lens_halo *galaxy) {
  const double *laws = potfile->laws;
  galaxy->v_disp = laws[LENS_LAW_V_DISP] * pow(galaxy->luminosity, 1 / laws[LENS_LAW_V_DISP_SLOPE]);
  galaxy->cut = laws[LENS_LAW_CUT] * pow(galaxy->luminosity, 2 / laws[LENS_LAW_CUT_SLOPE]);
}

static fw_status make_galaxy(const struct lens_catalog_line *line, const struct lens_potfile *potfile,
                             double mag0, struct lens_halo *galaxy) {
  if (line->minor > line->major || line->minor < 0)
    return fw_refuse("%s: the axes are a = %g and b = %g; b must lie between 0 and a", line->place,
                     line->major, line->minor);
  if (line->seventh == 0)
    return fw_refuse("%s: the magnitude is 0, which stands for none; a galaxy is scaled by it", line->place);
  const double a2 = line->major * line->major, b2 = line->minor * line->minor;
  galaxy->place = line->place;
  galaxy->x = line->x;
  galaxy->y = line->y;
  galaxy->ellipticity = a2 > 0 ? (a2 - b2) / (a2 + b2) : 0;
  galaxy->angle = line->angle;
  galaxy->luminosity = pow(10, 0.4 * (mag0 - line->seventh));
  galaxy->core *= sqrt(galaxy->luminosity);
  lens_scale_galaxy(potfile, galaxy);
  return lens_check_halo(galaxy, NULL);
}

fw_status lens_read_potfile(struct fw_inputs *inputs, const struct lens_section *section, int64_t most,
                            struct lens_model *model, int64_t *left_out) {
  struct fw_arena *arena = inputs->arena;
  struct lens_potfile *potfile = FW_APPEND(arena, model->potfiles, model->potfile_count);
  struct lens_halo common = {.profile = LENS_PROFILE_DPIE, .potfile = (int)model->potfile_count};
  const struct lens_line *file = lens_par_line(section, "filein");
  double mag0 = 17, kind = 0;
  FW_TRY(lens_refuse_near_keywords(
      section,
      "filein type mag0 zlens z_lens core corekpc cut cutkpc sigma slope vdslope vdscatter rcutscatter"));
  FW_TRY(read_laws(arena, section, &model->setting, &common, potfile));
  FW_TRY(lens_par_number(section, "mag0", &mag0));
  FW_TRY(lens_par_value(file, 0, &kind));
  if (!file || lens_par_word(file, 1).length == 0 || (kind != 1 && kind != 3))
    return fw_refuse("%s: a potfile needs `filein 1 FILE` or `filein 3 FILE`",
                     lens_par_place(section, "filein"));
  struct lens_catalog_line *lines = NULL;
  int64_t count = 0, taken = 0;
  FW_TRY(lens_read_lenstool_catalog(inputs, lens_named_file(arena, model, file), file->place,
                                    "id X Y a b angle mag lum", kind == 1, &model->setting.reference, &lines,
                                    &count));
  for (; taken < count && model->halo_count < most; taken++) {
    struct lens_halo *galaxy = FW_APPEND(arena, model->halos, model->halo_count);
    *galaxy = common;
    FW_TRY(make_galaxy(&lines[taken], potfile, mag0, galaxy));
  }
  *left_out += count - taken;
  return FW_OK;
}
