#include "fdtd/currents.h"

// The integral of the hat function, which is 1 at 0 and reaches to 1 each way, up to x.
static double hat_integral(double x) {
  const double within = fmin(fmax(x, -1), 1);
  return 0.5 + within - within * fabs(within) / 2;
}

// What a current puts on an index along one axis: a density where it has an extent, else a moment. One that
// lies on a wall is its own mirror image; any other has one, which the drive folds in from beyond the wall.
static double complex spread(const struct fdtd_grid *grid, const struct fdtd_region *region, int member,
                             int axis, int index, bool is_half) {
  const double at = index + 0.5 * is_half, low = region->low[axis], end = grid->cells[axis];
  if (region->wraps[axis])
    return at >= 0 && at < end ? fdtd_bloch_phase(grid, member, axis, at) : 0;
  const bool has_walls = !fdtd_is_periodic(grid, axis);
  const double images = has_walls && (at == 0 || at == end) ? 2 : 1;
  if (!region->is_thin[axis])
    return images * (hat_integral(region->high[axis] - at) - hat_integral(low - at)) *
           fdtd_bloch_phase(grid, member, axis, at);
  const double share = fmax(1 - fabs(at - low), 0) / grid->h;
  return has_walls && (low == 0 || low == end) ? (at >= 0 && at <= end) * share : images * share;
}

static void drive_current(const struct fdtd_source *source, struct fdtd_drive *drive) {
  FW_LOCAL_ARENA(arena);
  const struct fdtd_grid *grid = drive->engine->grid;
  double complex *weights[3];
  int first[3], count[3];
  for (int axis = 0; axis < 3; axis++) {
    first[axis] = source->region.first[axis] - 2;
    count[axis] = source->region.last[axis] + 2 - first[axis];
    weights[axis] = FW_NEW(&arena, double complex, count[axis]);
    for (int i = 0; i < count[axis]; i++)
      weights[axis][i] = spread(grid, &source->region, drive->member, axis, first[axis] + i,
                                fdtd_is_half(source->component, axis));
  }
  const double scale = source->amplitude * (source->component < 3 ? -grid->h : grid->h);
  for (int k = 0; k < count[2]; k++)
    for (int j = 0; j < count[1]; j++)
      for (int i = 0; weights[1][j] * weights[2][k] != 0 && i < count[0]; i++)
        if (weights[0][i] != 0)
          fdtd_drive_curl(drive, source->component, (int[3]){first[0] + i, first[1] + j, first[2] + k},
                          scale * weights[0][i] * weights[1][j] * weights[2][k], source->first_signal);
}

// The incident wave's component at an index, as a weight on one of the source's signals.
static double complex incident(const struct fdtd_source *source, const struct fdtd_drive *drive,
                               int component, const int index[3], int *signal) {
  const int w = source->direction.axis, sign = source->direction.sign, u = (w + 1) % 3, v = (w + 2) % 3;
  const bool is_h = component >= 3;
  if (component % 3 == w)
    return 0;
  // H_v goes with E_u, and -H_u with E_v.
  const int k = (component % 3 == v) != is_h;
  const double scale = source->amplitude * (!is_h ? 1 : k ? -sign : sign);
  *signal = source->first_signal + is_h;
  if (source->kind == FDTD_MODE_SOURCE) {
    const struct fdtd_section *section = &source->guide.section;
    const int64_t at = k * section->points +
                       (int64_t)(index[v] - source->region.first[v]) * section->count[0] + index[u] -
                       source->region.first[u];
    return scale * (is_h ? source->profile.g : source->profile.e)[at];
  }
  *signal += 2 * (sign * (index[w] - source->entry_node) + (!is_h || sign > 0));
  const double tangent = source->line.wave.tangent[k ? v : u];
  const struct fdtd_grid *grid = drive->engine->grid;
  return tangent == 0
             ? 0
             : scale * tangent *
                   fdtd_bloch_phase(grid, drive->member, u, index[u] + 0.5 * fdtd_is_half(component, u)) *
                   fdtd_bloch_phase(grid, drive->member, v, index[v] + 0.5 * fdtd_is_half(component, v));
}

// The total field lies on one side of a plane of nodes, and on it. Each difference that reaches across gets
// the incident field at the point reached, so that both its terms are of the updated point's kind.
static void drive_face(const struct fdtd_source *source, struct fdtd_drive *drive, int normal, int node,
                       int outward) {
  const struct fdtd_region *region = &source->region;
  const int u = (normal + 1) % 3, v = (normal + 2) % 3, planes[2] = {node, outward > 0 ? node : node - 1};
  for (int field = 0; field < 2; field++)
    for (int k = 0; k < 2; k++) {
      const int updated = 3 * field + (k ? u : v), reached = 3 * !field + (k ? v : u);
      for (int j = 0; j < fdtd_region_count(region, v, fdtd_is_half(updated, v)); j++)
        for (int i = 0; i < fdtd_region_count(region, u, fdtd_is_half(updated, u)); i++) {
          int index[3], signal = 0;
          index[u] = region->first[u] + i;
          index[v] = region->first[v] + j;
          index[normal] = planes[!field];
          const double complex value = incident(source, drive, reached, index, &signal);
          index[normal] = planes[field];
          if (value != 0)
            fdtd_drive_curl(drive, updated, index, (k ? -outward : outward) * value, signal);
        }
    }
}

void fdtd_drive_sources(const struct fdtd_sources *sources, struct fdtd_drive *drive) {
  for (const struct fdtd_source *source = sources->list; source < sources->list + sources->count; source++)
    if (source->kind == FDTD_CURRENT)
      drive_current(source, drive);
    else if (source->is_sheet)
      drive_face(source, drive, source->direction.axis, source->entry_node, -source->direction.sign);
    else
      for (int face = 0; face < 6; face++)
        if (!source->region.is_open[face / 2][face % 2])
          drive_face(source, drive, face / 2,
                     (face % 2 ? source->region.last : source->region.first)[face / 2], face % 2 ? 1 : -1);
}
