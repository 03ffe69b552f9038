#include "lens/lenstool_catalog.h"

#include "io/files.h"

#include <math.h>

enum { COLUMNS = 8 };

static fw_status move_to_frame(const struct lens_reference *origin, const struct lens_reference *reference,
                               struct lens_catalog_line *line) {
  double ra = line->x, dec = line->y;
  if (!reference->is_set)
    return fw_refuse("%s: this position is on the sky, but the model has no `reference` line in runmode",
                     line->place);
  if (origin->is_set)
    lens_frame_to_sky(origin, line->x, line->y, &ra, &dec);
  if (fabs(dec) > 90)
    return fw_refuse("%s: %g is no declination; a catalog in arcsec needs a `#REFERENCE 3 RA Dec` line",
                     line->place, dec);
  lens_sky_to_frame(reference, ra, dec, &line->x, &line->y);
  return FW_OK;
}

static fw_status read_values(struct fw_span text, const char *columns, struct lens_catalog_line *line) {
  double *const values[COLUMNS] = {NULL,         &line->x,     &line->y,       &line->major,
                                   &line->minor, &line->angle, &line->seventh, NULL};
  for (int column = 0; column < COLUMNS; column++) {
    const struct fw_span word = fw_next_word(&text);
    if (word.length == 0)
      return fw_refuse("%s: a line has 8 blank-separated values, `%s`, and this one has %d", line->place,
                       columns, column);
    if (values[column] && !fw_parse_number(word, values[column]))
      return fw_refuse("%s: '%.*s' in column %d is not a number", line->place, FW_SPAN_ARGS(word),
                       column + 1);
  }
  return FW_OK;
}

fw_status lens_read_lenstool_catalog(struct fw_inputs *inputs, const char *path, const char *place,
                                     const char *columns, bool is_in_frame,
                                     const struct lens_reference *reference, struct lens_catalog_line **lines,
                                     int64_t *count) {
  char *text = NULL;
  FW_TRY(fw_read_input(inputs, path, place, LENS_MOST_FILE_BYTES, &text));
  struct lens_reference origin = {0};
  *lines = NULL;
  *count = 0;
  for (struct fw_lines reader = {.rest = text}; fw_next_line(&reader);) {
    struct fw_span rest = reader.line;
    const struct fw_span first = fw_next_word(&rest);
    const bool is_reference = fw_span_is(first, "#REFERENCE");
    if (first.length == 0 || (*first.start == '#' && !is_reference))
      continue;
    struct lens_catalog_line line = {fw_format(inputs->arena, "%s:%ld", path, reader.number), first};
    if (is_reference) {
      FW_TRY(lens_read_reference(rest, line.place, &origin));
      continue;
    }
    const struct lens_line words = {.values = reader.line};
    const bool has_line_end =
        reader.line.start[reader.line.length] != 0; // else the file may have been cut short
    if (has_line_end && lens_par_word(&words, COLUMNS - 2).length &&
        !lens_par_word(&words, COLUMNS - 1).length) {
      fw_warn("%s: this line lacks the last of `%s`, so it is left out, as in Lenstool", line.place, columns);
      continue;
    }
    FW_TRY(read_values(reader.line, columns, &line));
    if (origin.is_set || !is_in_frame)
      FW_TRY(move_to_frame(&origin, reference, &line));
    *FW_APPEND(inputs->arena, *lines, *count) = line;
  }
  return *count ? FW_OK : fw_refuse("%s: %s holds no line of `%s`", place, path, columns);
}

const char *lens_named_file(struct fw_arena *arena, const struct lens_model *model,
                            const struct lens_line *line) {
  const struct fw_span name = lens_par_word(line, 1);
  return fw_path_in(arena, fw_folder_of(arena, model->path),
                    fw_format(arena, "%.*s", (int)name.length, name.start));
}
