#include "fdtd/geometry.h"

#include "fdtd/smoothing.h"

enum { MOST_ALONG = 8192, MOST_IN_A_PLANE = 1 << 18, TILE = 16 };
enum matter { DIELECTRIC, DISPERSIVE, CONDUCTOR };

// Of the nodes of a coarse grid, through the origin. A line has a flat axis for its rows.
struct cut {
  const struct fdtd_scene *scene;
  int along, across, normal; // the axis of a row, that from row to row, and the third
  int count[2];
  float *eps;
  int32_t *matter;
};

static int node_count(const struct fdtd_grid *grid, int axis, int stride) {
  return grid->is_flat[axis] ? 1 : grid->cells[axis] / stride + 1;
}

static int64_t plane_nodes(const struct fdtd_grid *grid, int normal, int stride) {
  return (int64_t)node_count(grid, (normal + 1) % 3, stride) * node_count(grid, (normal + 2) % 3, stride);
}

static int choose_stride(const struct fdtd_grid *grid) {
  int stride = 1;
  for (int axis = 0; axis < 3; axis++)
    while (node_count(grid, axis, stride) > MOST_ALONG || plane_nodes(grid, axis, stride) > MOST_IN_A_PLANE)
      stride++;
  return stride;
}

double fdtd_geometry_bytes(const struct fdtd_grid *grid) {
  const int stride = choose_stride(grid);
  return (double)(plane_nodes(grid, 0, stride) + plane_nodes(grid, 1, stride) +
                  plane_nodes(grid, 2, stride)) *
         (sizeof(float) + sizeof(int32_t));
}

static void locate(const struct cut *cut, int column, int row, double position[3]) {
  const struct fdtd_grid *grid = cut->scene->grid;
  position[cut->along] = grid->corner[cut->along] + column * grid->h;
  position[cut->across] = grid->corner[cut->across] + row * grid->h;
  position[cut->normal] = 0;
}

static void narrow(const struct cut *cut, const struct fdtd_view *wide, const int first[2], int columns,
                   int rows, struct fdtd_view *view) {
  double low[3], high[3];
  locate(cut, first[0], first[1], low);
  locate(cut, first[0] + columns - 1, first[1] + rows - 1, high);
  const struct fdtd_cuboid box = fdtd_surroundings(cut->scene->grid, low, high);
  fdtd_narrow_view(wide, &box, view);
}

static void sample(const struct cut *cut, const struct fdtd_view *view, int column, int row) {
  double position[3];
  struct fdtd_local_medium local;
  locate(cut, column, row, position);
  fdtd_medium_at(cut->scene, view, cut->normal, position, &local);
  const int at = row * cut->count[0] + column;
  cut->eps[at] = local.inverse > 0 ? (float)(1 / local.inverse) : NAN;
  cut->matter[at] = local.inverse == 0 ? CONDUCTOR : local.share_count > 0 ? DISPERSIVE : DIELECTRIC;
}

static void fill_cut(const struct cut *cut) {
#pragma omp parallel for schedule(dynamic)
  for (int top = 0; top < cut->count[1]; top += TILE) {
    FW_LOCAL_ARENA(arena);
    struct fdtd_view strip = fdtd_empty_view(&arena, cut->scene), tile = fdtd_empty_view(&arena, cut->scene);
    narrow(cut, &cut->scene->all, (int[2]){0, top}, cut->count[0], TILE, &strip);
    for (int left = 0; left < cut->count[0]; left += TILE) {
      narrow(cut, &strip, (int[2]){left, top}, TILE, TILE, &tile);
      for (int row = top; row < fw_min(top + TILE, cut->count[1]); row++)
        for (int column = left; column < fw_min(left + TILE, cut->count[0]); column++)
          sample(cut, &tile, column, row);
    }
  }
}

static const char *scale_path(struct fw_arena *arena, const struct fdtd_grid *grid, int axis) {
  return fw_format(arena, "/geometry/%c", fdtd_axis_name(grid, axis));
}

static void add_cut(struct cut cut, struct fw_contents *results) {
  struct fw_arena *arena = results->arena;
  const struct fdtd_grid *grid = cut.scene->grid;
  cut.normal = 3 - cut.along - cut.across;
  cut.eps = FW_NEW(arena, float, cut.count[0] * cut.count[1]);
  cut.matter = FW_NEW(arena, int32_t, cut.count[0] * cut.count[1]);
  if (grid->rank == 0)
    fill_cut(&cut);
  const bool is_line = grid->is_flat[cut.across];
  const char name[] = {fdtd_axis_name(grid, cut.along), is_line ? 0 : fdtd_axis_name(grid, cut.across), 0};
  struct fw_array array = {fw_format(arena, "/geometry/eps_%s", name), "1",
                           "permittivity without poles, through the origin; NaN in a perfect conductor",
                           FW_FLOAT32, .data = cut.eps};
  for (int k = !is_line; k >= 0; k--) {
    array.scales[array.axes] = scale_path(arena, grid, k ? cut.across : cut.along);
    array.shape[array.axes++] = cut.count[k];
  }
  fw_add_array(results, array);
  array.path = fw_format(arena, "/geometry/matter_%s", name);
  array.description = "0 a dielectric, 1 with poles or conductivity, 2 a perfect conductor";
  array.element = FW_INT32;
  array.data = cut.matter;
  fw_add_array(results, array);
}

// A large grid is shown as a coarser one would see the scene, so that thin layers and conductors remain.
static void add_cuts(const struct fdtd_scene *scene, struct fw_contents *results) {
  const struct fdtd_grid *grid = scene->grid;
  const int stride = choose_stride(grid);
  struct fdtd_grid coarse = *grid;
  coarse.h *= stride;
  struct fdtd_scene seen = *scene;
  seen.grid = &coarse;
  const int dimensions = 3 - grid->is_flat[0] - grid->is_flat[1] - grid->is_flat[2];
  for (int user_axis = 0; user_axis < 3; user_axis++) {
    const int axis = fdtd_own_axis(grid, user_axis), count = node_count(grid, axis, stride);
    if (grid->is_flat[axis])
      continue;
    double *positions = FW_NEW(results->arena, double, count);
    for (int i = 0; i < count; i++)
      positions[i] = fdtd_position(grid, axis, i * stride, false);
    fw_add_column(results, scale_path(results->arena, grid, axis), "a", "of the nodes shown", positions,
                  count);
    if (dimensions == 1)
      add_cut((struct cut){&seen, axis, (axis + 1) % 3, .count = {count, 1}}, results);
    for (int later = user_axis + 1; later < 3; later++) {
      const int across = fdtd_own_axis(grid, later);
      if (!grid->is_flat[across])
        add_cut((struct cut){&seen, axis, across, .count = {count, node_count(grid, across, stride)}},
                results);
    }
  }
}

static void add_walls(const struct fdtd_grid *grid, struct fw_contents *results) {
  static const char *const words[] = {"pml", "absorber", "pec", "pmc", "periodic"};
  const char **kinds = FW_NEW(results->arena, const char *, 6);
  double *thickness = FW_NEW(results->arena, double, 6), cell[3];
  for (int i = 0; i < 6; i++) {
    const int axis = fdtd_own_axis(grid, i / 2);
    kinds[i] = words[grid->walls[axis][i % 2]];
    thickness[i] = fdtd_is_absorbing(grid->walls[axis][i % 2]) ? grid->thickness * grid->h : 0;
    cell[i / 2] = 2 * fabs(grid->corner[axis]);
  }
  fw_add_attribute(results, (struct fw_attribute){"/geometry", "cell", FW_FLOAT64, 3, cell});
  fw_add_array(
      results,
      (struct fw_array){
          "/geometry/walls/kind", "1", "at -x, +x, -y, +y, -z and +z", FW_STRING, 1, {6}, .data = kinds});
  fw_add_column(results, "/geometry/walls/thickness", "a", "of each wall's absorbing layer", thickness, 6);
}

struct table {
  const char **names, **kinds, **directions;
  double (*centers)[3], (*sizes)[3];
};

static struct table add_table(struct fw_contents *results, const char *group, int count) {
  struct fw_arena *arena = results->arena;
  const struct table table = {FW_NEW(arena, const char *, count), FW_NEW(arena, const char *, count),
                              FW_NEW(arena, const char *, count),
                              fw_allocate(arena, (size_t)count, sizeof(double[3])),
                              fw_allocate(arena, (size_t)count, sizeof(double[3]))};
  struct fw_array columns[] = {
      {"name", "1", "in the case", FW_STRING, 1, {count}, .data = table.names},
      {"kind", "1", "as given", FW_STRING, 1, {count}, .data = table.kinds},
      {"direction", "1", "of a wave or a mode; else empty", FW_STRING, 1, {count}, .data = table.directions},
      {"center", "a", "of the part inside the cell", FW_FLOAT64, 2, {count, 3}, .data = table.centers},
      {"size", "a", "of the part inside the cell", FW_FLOAT64, 2, {count, 3}, .data = table.sizes}};
  for (int i = 0; count > 0 && i < FW_COUNT_OF(columns); i++) {
    columns[i].path = fw_format(arena, "/geometry/%s/%s", group, columns[i].path);
    fw_add_array(results, columns[i]);
  }
  return table;
}

static void set_row(const struct table *table, int row, const struct fdtd_grid *grid, const char *name,
                    const struct fw_node *entry, const struct fdtd_region *region) {
  table->names[row] = name;
  table->kinds[row] = fw_text(entry, "kind");
  table->directions[row] = fw_find(entry, "direction") ? fw_text(entry, "direction") : "";
  for (int axis = 0; axis < 3; axis++) {
    const double h = grid->is_flat[axis] ? 0 : grid->h;
    table->centers[row][fdtd_user_axis(grid, axis)] =
        (region->low[axis] + region->high[axis] - grid->cells[axis]) * h / 2;
    table->sizes[row][fdtd_user_axis(grid, axis)] = (region->high[axis] - region->low[axis]) * h;
  }
}

void fdtd_describe_geometry(const struct fdtd_simulation *simulation, struct fw_contents *results) {
  const struct fdtd_grid *grid = &simulation->grid;
  add_cuts(&simulation->scene, results);
  add_walls(grid, results);
  const struct table sources = add_table(results, "sources", simulation->sources.count);
  for (int i = 0; i < simulation->sources.count; i++) {
    const struct fdtd_source *source = &simulation->sources.list[i];
    set_row(&sources, i, grid, source->name, source->entry, &source->region);
  }
  const struct table monitors = add_table(results, "monitors", simulation->monitors.count);
  for (int i = 0; i < simulation->monitors.count; i++) {
    const struct fdtd_monitor *monitor = &simulation->monitors.list[i];
    set_row(&monitors, i, grid, monitor->entry->name, monitor->entry, &monitor->region);
  }
}
