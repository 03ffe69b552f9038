// The part of the grid that a source or a monitor covers.
#pragma once

#include "fdtd/grid.h"

struct fdtd_region {
  double low[3], high[3]; // in cells from node 0, cut to the cell
  int first[3], last[3];  // the nearest nodes
  bool is_thin[3];        // it has no extent, on an axis that is not flat
  bool is_open[3][2];     // it reaches that wall; always so on a flat axis
  bool wraps[3];          // it covers a whole period
};

// From `center` and `size`; without a size it is a point, or the whole cell. `name` is for messages. Refuses
// a region that lies outside the cell, or wholly in an absorbing layer.
fw_status fdtd_read_region(const struct fdtd_grid *grid, const struct fw_node *section, const char *name,
                           bool is_whole_by_default, struct fdtd_region *region);

// How many nodes, or points between them, it holds along an axis, from `first` on.
int fdtd_region_count(const struct fdtd_region *region, int axis, bool is_half);

// The length that the i-th of them stands for in an integral; 1 on a flat axis.
double fdtd_region_weight(const struct fdtd_grid *grid, const struct fdtd_region *region, int axis,
                          bool is_half, int i);

// Its section normal to an axis.
double fdtd_region_area(const struct fdtd_grid *grid, const struct fdtd_region *region, int normal);

// One of the words +x to -z.
struct fdtd_direction {
  int axis, sign;
};
fw_status fdtd_read_direction(const struct fdtd_grid *grid, const struct fw_node *section,
                              struct fdtd_direction *direction);
