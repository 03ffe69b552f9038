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

// The catalog's own columns, as a table in `group`.
struct fw_contents;
void lens_catalog_describe(const struct lens_catalog *catalog, const char *group,
                           struct fw_contents *results);

bool lens_is_redshift(double z);

// A row in front of the lens is infinitely near, which gives Dls/Ds = 0; one without a redshift gives NaN.
double lens_row_nearness(const struct lens_model *model, double z);
