#include "lens/runmode.h"

#include "io/files.h"
#include "lens/layers.h"

#include <math.h>
#include <string.h>

enum { ANY_MODE = -1, MOST_NAME_BYTES = 200 };

// What the z of a line `keyword mode n z FILE` means.
enum redshift { OF_SOURCE, UNUSED_FOR_UNIT_RATIO, UNUSED_FOR_USERS };

static const char *const keywords[LENS_MOST_RUNMODE_MAPS] = {"dpl",   "ampli", "shear",
                                                             "poten", "time",  "mass"};

static const struct mode {
  const char *keyword;
  int number;
  enum lens_quantity quantity;
  enum redshift redshift;
} modes[] = {
    {"dpl", 1, LENS_ALPHA_X, OF_SOURCE},
    {"ampli", 1, LENS_MU, OF_SOURCE},
    {"ampli", 2, LENS_ABS_MU, OF_SOURCE},
    {"ampli", 3, LENS_MAGNITUDES, OF_SOURCE},
    {"ampli", 5, LENS_KAPPA, UNUSED_FOR_UNIT_RATIO},
    {"ampli", 6, LENS_ABS_GAMMA, UNUSED_FOR_UNIT_RATIO},
    {"shear", 1, LENS_ABS_GAMMA, OF_SOURCE},
    {"shear", 3, LENS_GAMMA1, OF_SOURCE},
    {"shear", 4, LENS_GAMMA2, OF_SOURCE},
    {"poten", 1, LENS_PSI, OF_SOURCE},
    {"poten", 3, LENS_PSI, UNUSED_FOR_UNIT_RATIO},
    {"time", ANY_MODE, LENS_TIME, OF_SOURCE},
    {"mass", 1, LENS_KAPPA, UNUSED_FOR_USERS},
    {"mass", 3, LENS_MASS, UNUSED_FOR_USERS},
    {"mass", 4, LENS_MASS, UNUSED_FOR_USERS},
};

static const struct mode *find_mode(const char *keyword, double number) {
  for (const struct mode *mode = modes; mode < modes + FW_COUNT_OF(modes); mode++)
    if (strcmp(mode->keyword, keyword) == 0 && (mode->number == number || mode->number == ANY_MODE))
      return mode;
  return NULL;
}

// Only the last part of a path, and always a FITS name, so that it can replace nothing else in the run
// folder.
static fw_status read_name(struct fw_arena *arena, const struct lens_line *line, int index,
                           const char **name) {
  const struct fw_span word = lens_par_word(line, index);
  *name = fw_name_of(fw_format(arena, "%.*s", (int)word.length, word.start));
  if (!**name || strlen(*name) > MOST_NAME_BYTES || strstr(*name, ".part."))
    return fw_refuse(
        "%s: %.*s needs a file name as its value number %d, of at most %d bytes and without '.part.'",
        line->place, FW_SPAN_ARGS(line->keyword), index + 1, MOST_NAME_BYTES);
  const char *dot = strrchr(*name, '.');
  if (!dot || (strcasecmp(dot, ".fits") != 0 && strcasecmp(dot, ".fit") != 0))
    *name = fw_format(arena, "%s.fits", *name);
  return FW_OK;
}

static void convert_units(const struct lens_model *model, double mode, struct lens_map_request *request,
                          struct fw_layer *layer) {
  const struct lens_cosmology *cosmology = &model->setting.cosmology;
  if (request->quantities[0] == LENS_TIME && mode != 1) {
    request->time_factor /= 365.25;
    layer->units = "yr";
  } else if (request->quantities[0] == LENS_MASS && mode == 3) {
    request->mass_factor *= lens_critical_mass_per_arcsec2(cosmology, model->nearest->z) /
                            lens_critical_mass_per_kpc2(cosmology, model->nearest->z);
    for (int axis = 0; axis < 2; axis++)
      request->mass_factor *=
          (request->range[axis][1] - request->range[axis][0]) / (double)(request->size[axis] - 1);
    layer->units = "10**12 solMass/pixel";
  }
}

static fw_status read_request(struct fw_arena *arena, const struct lens_model *model,
                              const struct lens_line *line, const struct mode *mode, double number,
                              struct lens_map_request *request) {
  double size = 0, z = 0;
  FW_TRY(lens_par_value(line, 1, &size));
  FW_TRY(lens_par_value(line, 2, &z));
  if (size < 2 || size > LENS_MOST_GRID_SIZE || size != floor(size))
    return fw_refuse("%s: a map has from 2 to %d nodes a side, not %g", line->place, LENS_MOST_GRID_SIZE,
                     size);
  request->size[0] = request->size[1] = (int64_t)size;
  memcpy(request->range, model->field, sizeof request->range);
  if (mode->redshift != UNUSED_FOR_USERS)
    request->z_source = mode->redshift == OF_SOURCE ? z : HUGE_VAL;
  FW_TRY(lens_check_source(model, request->z_source, line->place, "the source redshift"));
  lens_set_factors(model, request->z_source, &request->time_factor, &request->mass_factor);
  request->layer_count = mode->quantity == LENS_ALPHA_X ? 2 : 1;
  for (int i = 0; i < request->layer_count; i++) {
    const char *name = NULL;
    FW_TRY(read_name(arena, line, 3 + i, &name));
    request->quantities[i] = i ? LENS_ALPHA_Y : mode->quantity;
    request->layers[i] = lens_layer(arena, NULL, request->quantities[i]);
    convert_units(model, number, request, &request->layers[i]);
    lens_add_fits(arena, model, request, name, &request->layers[i]);
  }
  return FW_OK;
}

fw_status lens_read_runmode(struct fw_arena *arena, const struct lens_model *model,
                            const struct lens_map_request *common,
                            struct lens_map_request requests[LENS_MOST_RUNMODE_MAPS],
                            const char *places[LENS_MOST_RUNMODE_MAPS], int *count) {
  *count = 0;
  for (int i = 0; i < LENS_MOST_RUNMODE_MAPS; i++) {
    const struct lens_line *line = lens_par_line(&model->runmode, keywords[i]);
    double number = 0;
    FW_TRY(lens_par_value(line, 0, &number));
    if (!line || number == 0)
      continue;
    const struct mode *mode = find_mode(keywords[i], number);
    if (!mode) {
      fw_warn("%s: fieldwork has no mode %g of `%s`, so this map is not written", line->place, number,
              keywords[i]);
    } else if (!lens_has_one_plane(model) && (mode->quantity == LENS_TIME || mode->quantity == LENS_MASS)) {
      fw_warn("%s: this map needs a single lens redshift, so it is not written", line->place);
    } else {
      places[*count] = line->place;
      requests[*count] = *common;
      FW_TRY(read_request(arena, model, line, mode, number, &requests[(*count)++]));
    }
  }
  return FW_OK;
}
