// Reads the catalog of multiple images, and gives each family its redshift.
#include "io/node.h"
#include "lens/lenstool_catalog.h"
#include "lens/observed.h"

#include <string.h>

enum { MOST_IMAGES = 10000 };

// 4.1 and 4a belong to the family 4.
static const char *family_of_image(struct fw_arena *arena, struct fw_span id) {
  const size_t length = id.length - 1 - (id.length > 1 && id.start[id.length - 2] == '.');
  return fw_format(arena, "%.*s", (int)length, id.start);
}

static int64_t family_named(struct fw_span name, const struct lens_observed *observed) {
  for (int64_t i = observed->family_count - 1; i >= 0; i--)
    if (fw_span_is(name, observed->families[i].name))
      return i;
  return -1;
}

// The model and the chain name a family by one of its images, by its own name, or as 4.0. Else -1.
static int64_t family_meant(struct fw_span word, bool prefers_image, const struct lens_observed *observed) {
  FW_LOCAL_ARENA(arena);
  const int64_t named = family_named(word, observed);
  for (int64_t i = 0; (prefers_image || named < 0) && i < observed->count; i++)
    if (fw_span_is(word, observed->ids[i]))
      return observed->family[i];
  return named >= 0 || strspn(word.start, "0123456789") >= word.length
             ? named
             : family_named(fw_span_of(family_of_image(&arena, word)), observed);
}

static int64_t find_family(struct fw_arena *arena, struct fw_span id, struct lens_observed *observed) {
  const char *name = family_of_image(arena, id);
  const int64_t known = family_named(fw_span_of(name), observed);
  if (known >= 0)
    return known;
  *FW_APPEND(arena, observed->families, observed->family_count) =
      (struct lens_family){name, .chain_column = -1};
  return observed->family_count - 1;
}

static void take_chain_columns(const struct lens_chain *chain, struct lens_observed *observed) {
  for (int64_t column = 0; column < chain->column_count; column++) {
    const struct fw_span word = chain->columns[column].image;
    if (word.length == 0 || fw_span_is(word, "arclets"))
      continue;
    const int64_t family = family_meant(word, true, observed);
    if (family >= 0 && observed->families[family].z == 0)
      observed->families[family].chain_column = column;
    else
      fw_warn("%s: the column '%.*s' has no effect, since in %s that family %s", chain->path,
              FW_SPAN_ARGS(chain->columns[column].name), observed->path,
              family < 0 ? "is absent" : "has its own redshift");
  }
}

// From `z_m_limit n ID flag z ...`, for families without one. `fitted` becomes a line where a fit would vary
// it, unless the chain does.
static fw_status take_model_redshifts(const struct lens_model *model, struct lens_observed *observed,
                                      const struct lens_line **fitted) {
  for (int64_t i = model->image.line_count - 1; i >= 0; i--) { // the last line for a family counts
    const struct lens_line *line = &model->image.lines[i];
    const int64_t index =
        fw_span_is(line->keyword, "z_m_limit") ? family_meant(lens_par_word(line, 1), false, observed) : -1;
    if (index < 0 || observed->families[index].z != 0)
      continue;
    double flag = 0;
    FW_TRY(lens_par_value(line, 2, &flag));
    FW_TRY(lens_par_value(line, 3, &observed->families[index].z));
    *fitted = flag != 0 && observed->families[index].chain_column < 0 ? line : *fitted;
  }
  return FW_OK;
}

static fw_status settle_redshifts(const struct lens_catalog_line *lines, const struct lens_model *model,
                                  const struct lens_chain *chain, struct lens_observed *observed) {
  const struct lens_line *fitted = NULL;
  if (chain)
    take_chain_columns(chain, observed);
  FW_TRY(take_model_redshifts(model, observed, &fitted));
  for (int64_t i = 0; i < observed->count; i++) {
    const struct lens_family *family = &observed->families[observed->family[i]];
    if (family->z == 0)
      return fw_refuse("%s: the family %s has no redshift, neither here nor in a z_m_limit line of %s",
                       lines[i].place, family->name, model->path);
    FW_TRY(lens_check_source(model, family->z, lines[i].place, "the redshift"));
  }
  if (fitted)
    fw_warn("%s: such redshifts are free in the fit, and their values only start it; the best fit is in "
            "Lenstool's best.par",
            fitted->place);
  return FW_OK;
}

static fw_status locate(struct fw_arena *arena, const struct fw_node *key, const struct lens_model *model,
                        struct lens_observed *observed, const char **place) {
  const struct lens_line *line = lens_par_line(&model->image, "multfile");
  *observed = (struct lens_observed){.path = fw_text(key, "file"), .sigma = fw_number(key, "sigma")};
  *place = fw_place(key, "file");
  if (!observed->path && !line)
    return fw_refuse("%s: %s has no `multfile` line; give observed.file", *place, model->path);
  if (!observed->path) {
    observed->path = lens_named_file(arena, model, line);
    *place = line->place;
  }
  if (observed->sigma == 0)
    FW_TRY(lens_par_number(&model->image, "sigposArcsec", &observed->sigma));
  if (observed->sigma <= 0)
    return fw_refuse("%s: %s has no `sigposArcsec` above 0; give observed.sigma", key->place, model->path);
  return FW_OK;
}

fw_status lens_read_observed(struct fw_inputs *inputs, const struct fw_node *key,
                             const struct lens_model *model, const struct lens_chain *chain,
                             struct lens_observed *observed) {
  struct fw_arena *arena = inputs->arena;
  struct lens_catalog_line *lines = NULL;
  const char *place = NULL;
  FW_TRY(locate(arena, key, model, observed, &place));
  FW_TRY(lens_read_lenstool_catalog(inputs, observed->path, place, "id X Y a b angle z mag", false,
                                    &model->setting.reference, &lines, &observed->count));
  if (observed->count > MOST_IMAGES)
    return fw_refuse("%s: %s has more than %d images", place, observed->path, MOST_IMAGES);
  observed->ids = FW_NEW(arena, const char *, observed->count);
  observed->x = FW_NEW(arena, double, observed->count);
  observed->y = FW_NEW(arena, double, observed->count);
  observed->family = FW_NEW(arena, int64_t, observed->count);
  for (int64_t i = 0; i < observed->count; i++) {
    observed->ids[i] = fw_format(arena, "%.*s", (int)lines[i].id.length, lines[i].id.start);
    observed->x[i] = lines[i].x;
    observed->y[i] = lines[i].y;
    observed->family[i] = find_family(arena, lines[i].id, observed);
    struct lens_family *family = &observed->families[observed->family[i]];
    if (family->z != 0 && lines[i].seventh != 0 && lines[i].seventh != family->z)
      return fw_refuse(
          "%s: the image %s has z = %g, but the family %s has %g; ids that differ only in their last "
          "character are one family",
          lines[i].place, observed->ids[i], lines[i].seventh, family->name, family->z);
    family->z = lines[i].seventh != 0 ? lines[i].seventh : family->z;
    family->images++;
  }
  return settle_redshifts(lines, model, chain, observed);
}
