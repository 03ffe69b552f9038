// Critical lines: the zero contours of 1/mu on the case's grid, polished with the exact field. And their
// caustics.
#pragma once

#include "lens/map.h"
#include "lens/probe.h"

// Vertices in order along each line. A closed line ends with its first vertex again.
struct lens_lines {
  int64_t count, lines;
  int64_t *line;
  double *x, *y, *caustic_x, *caustic_y;
  int32_t *is_tangential;
};

struct lens_line_finder {
  struct lens_map *map; // of mu
  struct fw_sheet sheet;
  struct fw_band band;
  uint32_t *signs, *signs_on_host; // of the band
};

// Returns the bytes that it will take on the device. `request` gives the grid, the redshift and the method.
size_t lens_line_finder_plan(struct fw_arena *arena, const struct lens_model *model,
                             const struct fw_device *device, struct lens_map_request request,
                             struct lens_line_finder *finder);
fw_status lens_line_finder_create(struct lens_line_finder *finder);

// Collective; every rank gets all lines.
fw_status lens_find_lines(struct fw_arena *arena, struct lens_line_finder *finder,
                          const struct lens_model *model, struct lens_probe *probe, struct lens_lines *lines);

void lens_describe_lines(const struct lens_lines *lines, struct fw_contents *results);
