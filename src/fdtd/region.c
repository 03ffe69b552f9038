#include "fdtd/region.h"

#include "core/log.h"

#include <math.h>

static const double tolerance = 1e-6; // in cells

// Rounding errors of the user's decimals must not move a point off a node, or off the middle of an edge.
static double snap(double cells) {
  const double nearest = round(2 * cells) / 2;
  return fabs(cells - nearest) < tolerance ? nearest : cells;
}

static fw_status refuse_absorbed(const struct fdtd_grid *grid, const struct fw_node *section,
                                 const char *name, int axis, const struct fdtd_region *region) {
  const double count = grid->cells[axis];
  const double low = fdtd_is_absorbing(grid->walls[axis][0]) ? grid->thickness : 0;
  const double high = count - (fdtd_is_absorbing(grid->walls[axis][1]) ? grid->thickness : 0);
  if (region->high[axis] >= low - tolerance && region->low[axis] <= high + tolerance)
    return FW_OK;
  const bool is_outside = region->high[axis] < 0 || region->low[axis] > count;
  return fw_refuse("%s: %s lies %s; keep it between %c = %g and %g", fw_place(section, "center"), name,
                   is_outside ? "outside the cell" : "wholly in the PML", fdtd_axis_name(grid, axis),
                   grid->corner[axis] + low * grid->h, grid->corner[axis] + high * grid->h);
}

fw_status fdtd_read_region(const struct fdtd_grid *grid, const struct fw_node *section, const char *name,
                           bool is_whole_by_default, struct fdtd_region *region) {
  double center[3], size[3];
  fdtd_read_vector(grid, section, "center", center);
  fdtd_read_vector(grid, section, "size", size);
  for (int axis = 0; axis < 3; axis++) {
    const int count = grid->cells[axis];
    if (grid->is_flat[axis] && fabs(center[axis]) > size[axis] / 2)
      return fw_refuse("%s: %s lies outside the cell, which is flat along %c; put it at %c = 0",
                       fw_place(section, "center"), name, fdtd_axis_name(grid, axis),
                       fdtd_axis_name(grid, axis));
    const bool is_endless = grid->is_flat[axis] || (is_whole_by_default && !fw_find(section, "size"));
    const double middle = (center[axis] - grid->corner[axis]) / grid->h;
    const double reach = is_endless ? HUGE_VAL : size[axis] / 2 / grid->h;
    region->low[axis] = snap(middle - reach);
    region->high[axis] = snap(middle + reach);
    FW_TRY(refuse_absorbed(grid, section, name, axis, region));
    const bool is_periodic = fdtd_is_periodic(grid, axis);
    region->wraps[axis] = is_periodic && 2 * reach >= count - tolerance;
    if (is_periodic && !region->wraps[axis] && (region->low[axis] < 0 || region->high[axis] > count))
      return fw_refuse(
          "%s: %s crosses the periodic wall along %c; keep it between %g and %g, or give it the whole period",
          fw_place(section, "center"), name, fdtd_axis_name(grid, axis), grid->corner[axis],
          -grid->corner[axis]);
    region->low[axis] = region->wraps[axis] ? 0 : fmax(region->low[axis], 0);
    region->high[axis] = region->wraps[axis] ? count : fmin(region->high[axis], count);
    region->is_thin[axis] = reach == 0;
    // A tie goes outward, so that a centred box stays centred.
    region->first[axis] = (int)ceil(region->low[axis] - 0.5);
    region->last[axis] = region->is_thin[axis] ? region->first[axis] : (int)floor(region->high[axis] + 0.5);
    region->is_open[axis][0] = is_periodic ? region->wraps[axis] : reach > 0 && region->first[axis] == 0;
    region->is_open[axis][1] = is_periodic ? region->wraps[axis] : reach > 0 && region->last[axis] == count;
  }
  return FW_OK;
}

int fdtd_region_count(const struct fdtd_region *region, int axis, bool is_half) {
  return region->last[axis] - region->first[axis] + (!is_half && !region->wraps[axis]);
}

double fdtd_region_weight(const struct fdtd_grid *grid, const struct fdtd_region *region, int axis,
                          bool is_half, int i) {
  if (grid->is_flat[axis])
    return 1;
  const bool is_rim =
      !is_half && !region->wraps[axis] && (i == 0 || region->first[axis] + i == region->last[axis]);
  return is_rim ? grid->h / 2 : grid->h;
}

double fdtd_region_area(const struct fdtd_grid *grid, const struct fdtd_region *region, int normal) {
  double area = 1;
  for (int axis = 0; axis < 3; axis++)
    if (axis != normal && !grid->is_flat[axis])
      area *= (region->last[axis] - region->first[axis]) * grid->h;
  return area;
}

fw_status fdtd_read_direction(const struct fdtd_grid *grid, const struct fw_node *section,
                              struct fdtd_direction *direction) {
  const int word = fw_word(section, "direction");
  *direction = (struct fdtd_direction){fdtd_own_axis(grid, word / 2), word % 2 ? -1 : 1};
  if (grid->is_flat[direction->axis])
    return fw_refuse("%s: direction %s runs along a flat axis; give the cell a length there, or take another",
                     fw_place(section, "direction"), fw_text(section, "direction"));
  return FW_OK;
}
