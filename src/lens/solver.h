// A lensing case: a model, and the maps and points that are asked of it.
#pragma once

#include "driver/solver.h"
#include "lens/points.h"
#include "lens/runmode.h"

struct lens {
  struct fw_job *job;
  struct lens_model model;
  struct lens_map *grid;                             // NULL for `grid: none`
  struct lens_map *maps[1 + LENS_MOST_RUNMODE_MAPS]; // that one and runmode's
  int map_count;
  struct lens_points *points; // or NULL
};

fw_status lens_plan(struct fw_job *job, void **context);
fw_status lens_describe_results(void *context, struct fw_contents *results);
