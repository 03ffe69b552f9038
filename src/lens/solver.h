// A lensing case: a model, and what is asked of it. What is not asked for is NULL.
#pragma once

#include "lens/critical_lines.h"
#include "lens/observed_samples.h"
#include "lens/runmode.h"
#include "lens/sample_sheets.h"
#include "lens/sources.h"

struct lens {
  struct fw_job *job;
  struct lens_model model;
  struct lens_chain *chain;

  // Sheets.
  struct lens_map *grid;
  struct lens_map *maps[1 + LENS_MOST_RUNMODE_MAPS]; // that one and runmode's
  int map_count;
  struct lens_points *points;
  struct lens_sample_sheet *grid_samples, *point_samples;

  // Searches, which come after the sheets and share the probes.
  struct lens_probe probes[LENS_MOST_PROBES];
  int probe_count;
  struct lens_sources *sources;
  struct lens_observed *observed;
  struct lens_observed_samples *observed_samples;
  struct lens_line_finder *line_finder;
  struct lens_prediction prediction;
  struct lens_lines lines;
};

fw_status lens_plan(struct fw_job *job, void **context);

// From plan_maps.c. `common` gives the redshift, the method and the precision; the first adds the grid to it.
fw_status lens_plan_grid(struct lens *self, struct lens_map_request *common);
fw_status lens_plan_runmode(struct lens *self, const struct lens_map_request *common);

fw_status lens_describe_results(void *context, struct fw_contents *results);

// The names end with NULL. Writing is collective, and comes after all results have been listed.
const char *const *lens_text_file_names(const struct lens *self);
fw_status lens_write_text_files(const struct lens *self, const struct fw_contents *results);
