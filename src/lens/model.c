#include "lens/model.h"

#include <math.h>

#define HALO_SECTIONS "potent*"
#define POTFILE_SECTIONS "potfile*"
#define COSMOLOGY_KEYWORDS "model H0 omegaM omega omegaX lambda omegaK wX w0 wa"
#define NLENS "nlentille nlens"

// All sections of one kind as one, so that a later line overrides an earlier one.
static struct lens_section merge(struct fw_arena *arena, const struct lens_par_file *file,
                                 const char *names) {
  struct lens_section merged = {0};
  for (const struct lens_section *section = file->sections; section < file->sections + file->section_count;
       section++) {
    if (!lens_is_one_of(section->name, names))
      continue;
    merged.place = section->place;
    for (int64_t i = 0; i < section->line_count; i++)
      *FW_APPEND(arena, merged.lines, merged.line_count) = section->lines[i];
  }
  return merged;
}

static fw_status check_sections(const struct lens_par_file *file) {
  for (const struct lens_section *section = file->sections; section < file->sections + file->section_count;
       section++) {
    if (lens_is_one_of(section->name, "multiscale dynfile"))
      return fw_refuse("%s: a '%.*s' section changes the model and is not supported; use the best.par that "
                       "Lenstool wrote for it",
                       section->place, FW_SPAN_ARGS(section->name));
    if (lens_is_one_of(section->name, LENS_HALO_SECTIONS " " LENS_OTHER_SECTIONS))
      continue;
    if (lens_par_line(section, "profil profile filein"))
      return fw_refuse("%s: '%.*s' holds halos, but such a section is called potentiel, potential or potfile",
                       section->place, FW_SPAN_ARGS(section->name));
    FW_TRY(lens_refuse_near_miss(section->name, LENS_HALO_SECTIONS " " LENS_OTHER_SECTIONS, section->place));
    fw_warn("%s: the section '%.*s' is not one that fieldwork knows, and is skipped", section->place,
            FW_SPAN_ARGS(section->name));
  }
  return FW_OK;
}

static fw_status read_cosmology(const struct lens_section *section, const char *path,
                                struct lens_cosmology *cosmology) {
  *cosmology = (struct lens_cosmology){.hubble = 50, .matter = 1, .w0 = -1};
  if (!section->place)
    fw_warn("%s has no cosmology section, so Lenstool's defaults hold: H0 = 50, omegaM = 1, omegaX = 0",
            path);
  FW_TRY(lens_refuse_near_keywords(section, COSMOLOGY_KEYWORDS));
  double kind = 1, curvature = 1;
  FW_TRY(lens_par_number(section, "model", &kind));
  FW_TRY(lens_par_number(section, "H0", &cosmology->hubble));
  FW_TRY(lens_par_number(section, "omegaM omega", &cosmology->matter));
  FW_TRY(lens_par_number(section, "omegaX lambda", &cosmology->dark_energy));
  FW_TRY(lens_par_number(section, "omegaK", &curvature));
  FW_TRY(lens_par_number(section, "wX w0", &cosmology->w0));
  FW_TRY(lens_par_number(section, "wa", &cosmology->wa));
  if (kind != 1)
    return fw_refuse("%s: only cosmological model 1, w = wX + wa z/(1 + z), is supported",
                     lens_par_place(section, "model"));
  if (cosmology->hubble < 1 || cosmology->hubble > 1000)
    return fw_refuse("%s: H0 is in km/s/Mpc, from 1 to 1000, not %g", lens_par_place(section, "H0"),
                     cosmology->hubble);
  for (const struct lens_line *line = section->lines; line < section->lines + section->line_count; line++)
    if (!lens_is_one_of(line->keyword, COSMOLOGY_KEYWORDS))
      fw_warn("%s: '%.*s' is not a cosmology keyword, and is ignored", line->place,
              FW_SPAN_ARGS(line->keyword));
  if (curvature == 0)
    cosmology->dark_energy = 1 - cosmology->matter;
  lens_cosmology_prepare(cosmology);
  return FW_OK;
}

static fw_status read_field(const struct lens_section *section, struct lens_model *model) {
  static const char *const keywords[2][2] = {{"xmin dmax", "xmax dmax"}, {"ymin dmax", "ymax dmax"}};
  // Lenstool's lmin and lmax bound the wavelengths of a cube.
  FW_TRY(lens_refuse_near_keywords(section, "xmin xmax ymin ymax dmax lmin lmax"));
  model->field_place = section->place ? section->place : model->path;
  for (int axis = 0; axis < 2; axis++)
    for (int end = 0; end < 2; end++) {
      const struct lens_line *line = lens_par_line(section, keywords[axis][end]);
      double value = 20;
      FW_TRY(lens_par_value(line, 0, &value));
      model->field[axis][end] = end == 0 && (!line || fw_span_is(line->keyword, "dmax")) ? -value : value;
    }
  return FW_OK;
}

static fw_status read_halos(struct fw_inputs *inputs, const struct lens_par_file *file,
                            struct lens_model *model) {
  const struct lens_section grid = model->grid;
  double wanted = HUGE_VAL;
  FW_TRY(lens_par_number(&grid, NLENS, &wanted));
  if (wanted < 1)
    return fw_refuse("%s: nlens is %g, which leaves no halo", lens_par_place(&grid, NLENS), wanted);
  const int64_t most = (int64_t)fmin(wanted, LENS_MOST_HALOS);
  int64_t left_out = 0;
  for (const struct lens_section *section = file->sections; section < file->sections + file->section_count;
       section++) {
    if (lens_is_one_of(section->name, POTFILE_SECTIONS))
      FW_TRY(lens_read_potfile(inputs, section, most, model, &left_out));
    else if (lens_is_one_of(section->name, HALO_SECTIONS) && model->halo_count == most)
      left_out++;
    else if (lens_is_one_of(section->name, HALO_SECTIONS))
      FW_TRY(lens_read_halo(section, &model->setting,
                            FW_APPEND(inputs->arena, model->halos, model->halo_count)));
  }
  if (left_out && wanted > LENS_MOST_HALOS)
    return fw_refuse("%s: the model has %ld halos, and the limit is %d", model->path, most + left_out,
                     LENS_MOST_HALOS);
  if (left_out)
    fw_warn("%s: nlens is %ld, so the last %ld of %ld halos are left out, as in Lenstool",
            lens_par_place(&grid, NLENS), most, left_out, most + left_out);
  return FW_OK;
}

fw_status lens_read_model(struct fw_inputs *inputs, const char *path, const char *place,
                          bool profile_5_is_isothermal, struct lens_model *model) {
  struct fw_arena *arena = inputs->arena;
  char *text = NULL;
  struct lens_par_file file;
  FW_TRY(fw_read_input(inputs, path, place, LENS_MOST_FILE_BYTES, &text));
  FW_TRY(lens_par_parse(arena, text, path, &file));
  FW_TRY(check_sections(&file));
  *model = (struct lens_model){.path = path,
                               .setting.profile_5_is_isothermal = profile_5_is_isothermal,
                               .runmode = merge(arena, &file, "runmode"),
                               .image = merge(arena, &file, "image*"),
                               .grid = merge(arena, &file, "grille* grid*")};
  const struct lens_section cosmology = merge(arena, &file, "cosmolog*"),
                            field = merge(arena, &file, "champ field");
  FW_TRY(lens_refuse_near_keywords(&model->runmode, "reference"));
  const struct lens_line *reference = lens_par_line(&model->runmode, "reference");
  if (reference)
    FW_TRY(lens_read_reference(reference->values, reference->place, &model->setting.reference));
  FW_TRY(read_cosmology(&cosmology, path, &model->setting.cosmology));
  FW_TRY(read_field(&field, model));
  FW_TRY(read_halos(inputs, &file, model));
  if (model->halo_count == 0)
    return fw_refuse("%s: the model has no halo: no `potentiel` section, and no potfile with galaxies", path);
  model->nearest = model->farthest = model->halos;
  for (const struct lens_halo *halo = model->halos; halo < model->halos + model->halo_count; halo++) {
    model->nearest = halo->z < model->nearest->z ? halo : model->nearest;
    model->farthest = halo->z > model->farthest->z ? halo : model->farthest;
  }
  return FW_OK;
}

bool lens_has_one_plane(const struct lens_model *model) {
  return model->nearest->z == model->farthest->z;
}

fw_status lens_check_source(const struct lens_model *model, double z_source, const char *place,
                            const char *name) {
  if (z_source <= model->nearest->z)
    return fw_refuse("%s: %s %g is not behind the lens, which is at z = %g (%s); give a larger one", place,
                     name, z_source, model->nearest->z, model->nearest->place);
  if ((isfinite(z_source) && z_source > LENS_MOST_REDSHIFT) ||
      isnan(lens_nearness(&model->setting.cosmology, z_source)))
    return fw_refuse("%s: %s %g is beyond %g, or beyond all distances in the cosmology of %s", place, name,
                     z_source, LENS_MOST_REDSHIFT, model->path);
  return FW_OK;
}
