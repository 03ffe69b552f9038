#include "fdtd/section.h"

#include <math.h>

static int axis_of(const struct fdtd_section *section, int k) {
  return (section->normal + 1 + k) % 3;
}

static bool is_magnetic_end(const struct fdtd_section *section, int k, int side) {
  const int axis = axis_of(section, k);
  return section->region.is_open[axis][side] && section->scene->grid->walls[axis][side] == FDTD_PMC;
}

// Whether the point of a lattice lies inside the window, and off its electric walls.
static bool is_live(const struct fdtd_section *section, int k, int i, bool is_half) {
  if (section->region.wraps[axis_of(section, k)])
    return true;
  if (i == section->count[k] - 1)
    return !is_half && is_magnetic_end(section, k, 1);
  return is_half || i > 0 || is_magnetic_end(section, k, 0);
}

void fdtd_create_section(struct fw_arena *arena, const struct fdtd_scene *scene,
                         const struct fdtd_region *region, int normal, struct fdtd_section *section) {
  const struct fdtd_grid *grid = scene->grid;
  *section = (struct fdtd_section){scene, *region, normal, .view = fdtd_empty_view(arena, scene),
                                   .near = fdtd_empty_view(arena, scene)};
  double low[3], high[3];
  for (int axis = 0; axis < 3; axis++) {
    low[axis] = fdtd_position(grid, axis, region->first[axis], false);
    high[axis] = fdtd_position(grid, axis, region->last[axis], false);
  }
  const struct fdtd_cuboid window = fdtd_surroundings(grid, low, high);
  fdtd_narrow_view(&scene->all, &window, &section->view);
  for (int k = 0; k < 2; k++)
    section->count[k] = fdtd_region_count(region, axis_of(section, k), false);
  const int64_t points = section->points = (int64_t)section->count[0] * section->count[1];
  for (int c = 0; c < 3; c++) {
    section->eps[c] = FW_NEW(arena, double, points);
    section->mu[c] = FW_NEW(arena, double, points);
  }
  for (int k = 0; k < 2; k++)
    section->inverses[k] = FW_NEW(arena, double, points);
  section->weights = FW_NEW(arena, double, 2 * points);
  for (int k = 0; k < 2; k++)
    for (int j = 0; j < section->count[1]; j++)
      for (int i = 0; i < section->count[0]; i++)
        section->weights[k * points + (int64_t)j * section->count[0] + i] =
            fdtd_region_weight(grid, region, axis_of(section, 0), k == 0, i) *
            fdtd_region_weight(grid, region, axis_of(section, 1), k == 1, j);
}

// All is taken on the plane of nodes, since the guide is supposed not to change along its length.
static bool find_media(struct fdtd_section *section, int i, int j) {
  const struct fdtd_grid *grid = section->scene->grid;
  const int u = axis_of(section, 0), v = axis_of(section, 1), w = section->normal;
  const int components[6] = {u, v, w, 3 + v, 3 + u, 3 + w},
            index[2] = {section->region.first[u] + i, section->region.first[v] + j};
  double position[3];
  position[w] = fdtd_position(grid, w, section->region.first[w], false);
  position[u] = fdtd_position(grid, u, index[0], false);
  position[v] = fdtd_position(grid, v, index[1], false);
  const struct fdtd_cuboid box = fdtd_surroundings(grid, position, position);
  fdtd_narrow_view(&section->view, &box, &section->near);
  for (int c = 0; c < 6; c++) {
    const bool is_half[2] = {fdtd_is_half(components[c], u), fdtd_is_half(components[c], v)};
    if (!is_live(section, 0, i, is_half[0]) || !is_live(section, 1, j, is_half[1]))
      continue;
    position[u] = fdtd_position(grid, u, index[0], is_half[0]);
    position[v] = fdtd_position(grid, v, index[1], is_half[1]);
    struct fdtd_local_medium local;
    fdtd_medium_at(section->scene, &section->near, components[c], position, &local);
    const double value = creal(fdtd_medium_response(&local, section->frequency));
    if (local.inverse > 0 && value <= 0)
      return false;
    section->is_dispersive |= local.share_count > 0;
    (c < 3 ? section->eps : section->mu)[c % 3][(int64_t)j * section->count[0] + i] = value;
  }
  return true;
}

bool fdtd_tune_section(struct fdtd_section *section, double frequency) {
  const struct fdtd_grid *grid = section->scene->grid;
  const bool is_known = section->frequency > 0 && !section->is_dispersive;
  section->frequency = frequency;
  section->w = 2 * sin(M_PI * frequency * grid->dt) / grid->courant;
  for (int j = 0; !is_known && j < section->count[1]; j++)
    for (int i = 0; i < section->count[0]; i++)
      if (!find_media(section, i, j))
        return false;
  section->highest = 0;
  for (int k = 0; k < 2; k++)
    for (int64_t i = 0; i < section->points; i++) {
      const double along = (k == FDTD_E ? section->eps : section->mu)[2][i];
      section->inverses[k][i] = along > 0 ? 1 / (section->w * along) : 0;
      section->highest = fmax(section->highest, section->eps[k][i] * section->mu[k][i]);
    }
  return true;
}

bool fdtd_are_sections_alike(const struct fdtd_section *section, const struct fdtd_section *other) {
  bool are_alike = section->count[0] == other->count[0] && section->count[1] == other->count[1];
  for (int c = 0; c < 3; c++)
    for (int64_t i = 0; are_alike && i < section->points; i++)
      are_alike =
          fabs(section->eps[c][i] - other->eps[c][i]) + fabs(section->mu[c][i] - other->mu[c][i]) < 1e-9;
  return are_alike;
}

// Differences along u or v, from nodes to the points between them or back, into part k of `work`. Back
// on a magnetic wall, the value beyond is minus the one inside.
static const double *differences(const struct fdtd_section *section, const double *values, int k,
                                 bool is_forward, double *work) {
  const int64_t step = k ? section->count[0] : 1, span = (section->count[k] - 1) * step;
  const bool wraps = section->region.wraps[axis_of(section, k)];
  double *slopes = work + k * section->points, *shifted = slopes + (is_forward ? 0 : step);
  for (int64_t i = 0; i < section->points - step; i++)
    shifted[i] = values[i + step] - values[i];
  for (int64_t line = 0; line < section->count[!k]; line++) {
    const int64_t first = k ? line : line * section->count[0], last = first + span;
    if (is_forward || wraps) {
      slopes[is_forward ? last : first] = values[first] - values[last];
    } else {
      slopes[first] = 2 * values[first];
      slopes[last] = -2 * values[last - step];
    }
  }
  return slopes;
}

// What is not free is multiplied by 0, which keeps these loops in vectors.
void fdtd_section_g(const struct fdtd_section *section, const double *e, double *g, double *work) {
  const int64_t n = section->points;
  double *scalars = work + 2 * n;
  const double w = section->w, *along_u = differences(section, e + n, 0, true, work),
               *along_v = differences(section, e, 1, true, work);
  for (int64_t i = 0; i < n; i++)
    scalars[i] = (along_u[i] - along_v[i]) * section->inverses[FDTD_H][i];
  for (int k = 0; k < 2; k++) {
    const double *slopes = differences(section, scalars, !k, false, work), *eps = section->eps[k],
                 sign = k ? 1 : -1;
    for (int64_t i = 0; i < n; i++)
      g[k * n + i] = (eps[i] != 0 ? 1.0 : 0.0) * (w * eps[i] * e[k * n + i] + sign * slopes[i]);
  }
}

void fdtd_section_e(const struct fdtd_section *section, const double *g, double *e, double *work) {
  const int64_t n = section->points;
  double *scalars = work + 2 * n;
  const double w = section->w, *along_u = differences(section, g, 0, false, work),
               *along_v = differences(section, g + n, 1, false, work);
  for (int64_t i = 0; i < n; i++)
    scalars[i] = (along_u[i] + along_v[i]) * section->inverses[FDTD_E][i];
  for (int k = 0; k < 2; k++) {
    const double *slopes = differences(section, scalars, k, true, work), *eps = section->eps[k],
                 *mu = section->mu[k];
    for (int64_t i = 0; i < n; i++)
      e[k * n + i] = (eps[i] != 0 ? 1.0 : 0.0) * (w * mu[i] * g[k * n + i] + slopes[i]);
  }
}

double fdtd_section_overlap(const struct fdtd_section *section, const double *e, const double *g,
                            int component) {
  double sum = 0;
  for (int64_t i = component == 1 ? section->points : 0; i < (component == 0 ? 1 : 2) * section->points; i++)
    sum += section->weights[i] * e[i] * g[i];
  return sum;
}
