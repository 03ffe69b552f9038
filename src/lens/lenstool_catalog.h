// Lenstool's own catalogs of galaxies and of images: lines of `id X Y a b angle`, and two more values.
#pragma once

#include "lens/model.h"

struct lens_catalog_line {
  const char *place;
  struct fw_span id;
  double x, y; // in the model's frame
  double major, minor, angle;
  double seventh; // a galaxy's magnitude, an image's redshift
};

// Without a #REFERENCE line of its own, a catalog is in degrees, or with `is_in_frame` in the model's arcsec.
// `columns` names all eight, for a message. Collective; `place` is where the file is named.
fw_status lens_read_lenstool_catalog(struct fw_inputs *inputs, const char *path, const char *place,
                                     const char *columns, bool is_in_frame,
                                     const struct lens_reference *reference, struct lens_catalog_line **lines,
                                     int64_t *count);

// The file that a line of the model names as its second value. It lies beside the model.
const char *lens_named_file(struct fw_arena *arena, const struct lens_model *model,
                            const struct lens_line *line);
