// A potfile: a catalog of cluster galaxies, and the laws that scale a halo to each one's luminosity.
#include "io/files.h"
#include "lens/model.h"

#include <math.h>

enum { CATALOG_COLUMNS = 8 };

struct potfile {
  struct lens_halo standard; // a galaxy of magnitude mag0
  double mag0, v_disp_slope, cut_slope;
  bool is_in_frame; // without a reference of its own, the catalog is in the model's arcsec and not in degrees
  struct lens_reference origin;
};

// `keyword flag v1 v2`: the value is v1 whatever the flag, which says that a fit would vary it.
static fw_status read_fitted(const struct lens_section *section, const char *keyword, double *value) {
  const struct lens_line *line = lens_par_line(section, keyword);
  double flag = 0;
  FW_TRY(lens_par_value(line, 0, &flag));
  FW_TRY(lens_par_value(line, 1, value));
  if (flag != 0)
    fw_warn("%s: %s is free in the fit, and %g is only %s; the best fit is in Lenstool's best.par",
            line->place, keyword, *value, flag == 1 ? "its lower limit" : "the centre of its prior");
  return FW_OK;
}

// Here a radius in arcsec beats the one in kpc.
static fw_status read_radii(const struct lens_section *section, double kpc_per_arcsec,
                            struct lens_halo *standard) {
  double core_kpc = 0, cut_kpc = HUGE_VAL;
  FW_TRY(lens_par_number(section, "core", &standard->core));
  FW_TRY(lens_par_number(section, "corekpc", &core_kpc));
  FW_TRY(read_fitted(section, "cut", &standard->cut));
  if (standard->core == 0)
    standard->core = core_kpc / kpc_per_arcsec;
  if (standard->cut != 0)
    return FW_OK;
  FW_TRY(read_fitted(section, "cutkpc", &cut_kpc));
  standard->cut = cut_kpc / kpc_per_arcsec;
  return FW_OK;
}

static fw_status read_laws(const struct lens_section *section, const struct lens_setting *setting,
                           struct potfile *potfile) {
  *potfile =
      (struct potfile){.standard.profile = LENS_PROFILE_DPIE, .mag0 = 17, .v_disp_slope = 4, .cut_slope = 4};
  struct lens_halo *standard = &potfile->standard;
  FW_TRY(lens_read_profile(lens_par_line(section, "type"), setting, &standard->profile));
  if (standard->profile != LENS_PROFILE_DPIE && standard->profile != LENS_PROFILE_PIEMD &&
      standard->profile > LENS_PROFILE_SIE)
    return fw_refuse("%s: a potfile's type must be 81, 8, 1 or 0", lens_par_place(section, "type"));
  static const char *const scatters[] = {"vdscatter", "rcutscatter"};
  for (int i = 0; i < 2; i++) {
    double flag = 0;
    FW_TRY(lens_par_number(section, scatters[i], &flag));
    if (flag != 0)
      return fw_refuse(
          "%s: %s draws the galaxies at random, which cannot be repeated; use Lenstool's best.par",
          lens_par_place(section, scatters[i]), scatters[i]);
  }
  FW_TRY(lens_read_redshift(section, setting, &standard->z));
  FW_TRY(read_radii(section, lens_kpc_per_arcsec(&setting->cosmology, standard->z), standard));
  FW_TRY(lens_par_number(section, "mag0", &potfile->mag0));
  FW_TRY(read_fitted(section, "sigma", &standard->v_disp));
  FW_TRY(read_fitted(section, "vdslope", &potfile->v_disp_slope));
  FW_TRY(read_fitted(section, "slope", &potfile->cut_slope));
  if (!lens_par_line(section, "sigma") || (standard->profile == LENS_PROFILE_DPIE && isinf(standard->cut)))
    return fw_refuse("%s: a potfile needs `sigma` and, for type 81, `cut` or `cutkpc`", section->place);
  if (potfile->v_disp_slope == 0 || potfile->cut_slope == 0)
    return fw_refuse("%s: a slope cannot be 0; the usual one is 4",
                     lens_par_place(section, potfile->cut_slope == 0 ? "slope" : "vdslope"));
  return FW_OK;
}

static fw_status place_galaxy(const struct potfile *potfile, const struct lens_reference *reference,
                              double first, double second, struct lens_halo *galaxy) {
  galaxy->x = first;
  galaxy->y = second;
  if (potfile->is_in_frame && !potfile->origin.is_set)
    return FW_OK;
  if (!reference->is_set)
    return fw_refuse("%s: this position is on the sky, but the model has no `reference` line in runmode",
                     galaxy->place);
  if (potfile->origin.is_set)
    lens_frame_to_sky(&potfile->origin, galaxy->x, galaxy->y, &first, &second);
  if (fabs(second) > 90)
    return fw_refuse("%s: %g is no declination; a catalog in arcsec needs `filein 1` or a #REFERENCE 3 line",
                     galaxy->place, second);
  lens_sky_to_frame(reference, first, second, &galaxy->x, &galaxy->y);
  return FW_OK;
}

static fw_status read_galaxy(const struct potfile *potfile, const struct lens_reference *reference,
                             struct fw_span line, struct lens_halo *galaxy) {
  enum { X = 1, Y, MAJOR, MINOR, ANGLE, MAGNITUDE };
  double value[CATALOG_COLUMNS] = {0};
  for (int column = 0; column < CATALOG_COLUMNS; column++) {
    const struct fw_span word = fw_next_word(&line);
    if (word.length == 0)
      return fw_refuse(
          "%s: a galaxy has 8 blank-separated values, `id X Y a b angle mag lum`, and this line has %d",
          galaxy->place, column);
    if (column >= X && column <= MAGNITUDE && !fw_parse_number(word, &value[column]))
      return fw_refuse("%s: '%.*s' in column %d is not a number", galaxy->place, FW_SPAN_ARGS(word),
                       column + 1);
  }
  if (value[MINOR] > value[MAJOR] || value[MINOR] < 0)
    return fw_refuse("%s: the axes are a = %g and b = %g; b must lie between 0 and a", galaxy->place,
                     value[MAJOR], value[MINOR]);
  if (value[MAGNITUDE] == 0)
    return fw_refuse("%s: the magnitude is 0, which stands for none; a galaxy is scaled by it",
                     galaxy->place);
  const double a2 = value[MAJOR] * value[MAJOR], b2 = value[MINOR] * value[MINOR];
  const double luminosity = pow(10, 0.4 * (potfile->mag0 - value[MAGNITUDE]));
  galaxy->ellipticity = a2 > 0 ? (a2 - b2) / (a2 + b2) : 0;
  galaxy->angle = value[ANGLE];
  galaxy->v_disp *= pow(luminosity, 1 / potfile->v_disp_slope);
  galaxy->cut *= pow(luminosity, 2 / potfile->cut_slope);
  galaxy->core *= sqrt(luminosity);
  FW_TRY(place_galaxy(potfile, reference, value[X], value[Y], galaxy));
  return lens_check_halo(galaxy, NULL);
}

static fw_status read_catalog(struct fw_inputs *inputs, const struct lens_section *section,
                              const char *model_path, struct potfile *potfile, const char **path,
                              char **text) {
  const struct lens_line *line = lens_par_line(section, "filein");
  double kind = 0;
  FW_TRY(lens_par_value(line, 0, &kind));
  const struct fw_span name = line ? lens_par_word(line, 1) : fw_span_of("");
  if (name.length == 0 || (kind != 1 && kind != 3))
    return fw_refuse("%s: a potfile needs `filein 1 FILE` or `filein 3 FILE`",
                     lens_par_place(section, "filein"));
  potfile->is_in_frame = kind == 1;
  *path = fw_path_in(inputs->arena, fw_folder_of(inputs->arena, model_path),
                     fw_format(inputs->arena, "%.*s", (int)name.length, name.start));
  return fw_read_input(inputs, *path, lens_par_place(section, "filein"), LENS_MOST_FILE_BYTES, text);
}

fw_status lens_read_potfile(struct fw_inputs *inputs, const struct lens_section *section, int64_t most,
                            struct lens_model *model, int64_t *left_out) {
  struct potfile potfile;
  const char *path = NULL;
  char *text = NULL;
  FW_TRY(read_laws(section, &model->setting, &potfile));
  FW_TRY(read_catalog(inputs, section, model->path, &potfile, &path, &text));
  const int64_t before = model->halo_count + *left_out;
  for (struct fw_lines lines = {.rest = text}; fw_next_line(&lines);) {
    struct fw_span rest = lines.line;
    const struct fw_span first = fw_next_word(&rest);
    const bool is_reference = fw_span_is(first, "#REFERENCE");
    if (first.length == 0 || (*first.start == '#' && !is_reference))
      continue;
    if (model->halo_count == most) {
      *left_out += !is_reference;
      continue;
    }
    struct lens_halo galaxy = potfile.standard;
    galaxy.place = fw_format(inputs->arena, "%s:%ld", path, lines.number);
    FW_TRY(is_reference ? lens_read_reference(rest, galaxy.place, &potfile.origin)
                        : read_galaxy(&potfile, &model->setting.reference, lines.line, &galaxy));
    if (!is_reference)
      *FW_APPEND(inputs->arena, model->halos, model->halo_count) = galaxy;
  }
  if (model->halo_count + *left_out == before)
    return fw_refuse("%s: %s holds no galaxy", lens_par_place(section, "filein"), path);
  return FW_OK;
}
