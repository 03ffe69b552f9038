// The fields at a catalog's positions, each for its own redshift, by the direct sum in double precision.
#pragma once

#include "lens/catalog.h"
#include "lens/map.h"

struct lens_points {
  struct lens_catalog catalog;
  double *nearness; // on the host
  int64_t in_front, without_redshift;
  struct lens_terms terms;
  int layer_count;
  enum lens_quantity quantities[FW_MOST_LAYERS];
  const struct fw_device *device;
  struct lens_point_list on_device;
};

// `quantities` are bits. It describes the sheet, and does not touch the device.
struct lens_points *lens_points_plan(struct fw_arena *arena, const struct lens_model *model,
                                     const struct fw_device *device, const struct lens_catalog *catalog,
                                     unsigned quantities, struct fw_sheet *sheet);
fw_status lens_points_create(struct lens_points *points);

// The counts. The catalog's own columns are stored while points.csv is written.
void lens_points_describe(const struct lens_points *points, struct fw_contents *results);
