// `sources`: all images of each row of a catalog, a batch of rows at a time.
#pragma once

#include "driver/solver.h"
#include "lens/catalog.h"
#include "lens/image_search.h"

enum lens_image_column {
  LENS_IMAGE_SOURCE,
  LENS_IMAGE_X,
  LENS_IMAGE_Y,
  LENS_IMAGE_MU,
  LENS_IMAGE_DELAY,
  LENS_IMAGE_PARITY,
  LENS_IMAGE_KIND,
  LENS_IMAGE_COLUMNS
};

struct lens_sources {
  struct lens_catalog catalog;
  int probe_count;
  struct fw_series *images[LENS_IMAGE_COLUMNS];
  struct fw_series *are_complete; // a row for each source that is done
};

void lens_sources_plan(struct fw_job *job, const struct lens_catalog *catalog, struct lens_sources *sources);
int64_t lens_sources_left(const struct lens_sources *sources);

// Collective.
fw_status lens_sources_advance(struct lens_sources *sources, const struct lens_model *model,
                               struct lens_probe *probes);
void lens_sources_describe(const struct lens_sources *sources, struct fw_contents *results);
