// A user's list of positions, each with a source redshift.
#pragma once

#include "io/node.h"
#include "lens/model.h"

struct lens_catalog {
  const char *path;
  int64_t count;
  double *x, *y;    // in the model's frame
  double *ra, *dec; // as given, or NULL
  double *z;        // NaN where it is missing
  const char **ids; // NULL where there is no such column
  bool has_redshifts;
};

// Collective. `section` has `file` and `columns`. Without a z column every row gets `z_source`.
fw_status lens_read_catalog(struct fw_inputs *inputs, const struct fw_node *section,
                            const struct lens_model *model, double z_source, struct lens_catalog *catalog);
