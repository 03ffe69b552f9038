// Statistics of the maps and the points over a chain's samples. A window of pixels at a time is computed for
// all samples and summarised on the device, so memory does not grow with samples times pixels.
#pragma once

#include "driver/solver.h"
#include "lens/analysis_kernels.h"
#include "lens/chain.h"
#include "lens/points.h"

struct lens_sample_sheet {
  const struct lens_chain *chain;
  const struct lens_model *model;
  const struct fw_device *device;
  const struct lens_map *map;       // the model's own, for its grid and method; or NULL
  const struct lens_points *points; // or NULL
  const struct fw_sheet *sheet;
  int quantity_count;
  enum lens_quantity quantities[LENS_QUANTITIES];
  int wants;
  int64_t window_columns;

  struct lens_term *terms; // on the device: [sample][halo]
  int *term_counts;
  // Samples are computed side by side: on a GPU's streams, where one alone would leave it idle, or on
  // threads.
  int worker_count;
  int samples_at_once; // by one of them
  struct fw_stream **streams;
};

// Of either `map` or `points`, which are created first. It adds its sheet to the job.
struct lens_sample_sheet *lens_sample_sheet_plan(struct fw_job *job, const struct lens_chain *chain,
                                                 const struct lens_model *model, const struct lens_map *map,
                                                 const struct lens_points *points);
fw_status lens_sample_sheet_create(struct lens_sample_sheet *self);

// The five layers of one quantity's statistics in `group`.
void lens_statistic_layers(struct fw_arena *arena, const char *group, const char *units,
                           struct fw_layer *layers);
