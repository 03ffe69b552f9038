#include "fdtd/grid.h"

#include "core/log.h"

#include <math.h>

enum {
  MOST_CELLS_ALONG = 10000000,
  DEFAULT_LAYER_CELLS = 10,
  LONG_AXIS = 32,
  LONG_ROW = 192,
  PAGE_BYTES = 4096,
};
static const double most_cells = 1e14, whole_tolerance = 1e-6;

static bool is_whole(double count) {
  return fabs(count - round(count)) <= whole_tolerance;
}

static fw_status refuse_period(const struct fw_node *given, const struct fdtd_grid *grid, int axis) {
  double lengths[3];
  fdtd_read_vector(grid, given, "cell", lengths);
  const double first = fmax(round(lengths[axis] / grid->h), 1);
  double fitting = 0;
  for (int more = 0; more < 10000 && fitting == 0; more++) {
    fitting = (first + more) / lengths[axis];
    for (int other = 0; other < 3; other++)
      if (fdtd_is_periodic(grid, other) && !is_whole(lengths[other] * fitting))
        fitting = 0;
  }
  return fw_refuse(
      "%s: the period %g along %c is %g cells, which is no whole number; resolution: %.12g fits%s",
      fw_place(given, "resolution"), lengths[axis], fdtd_axis_name(grid, axis), lengths[axis] / grid->h,
      fitting > 0 ? fitting : first / lengths[axis], fitting > 0 ? "" : " it, but not the other periods");
}

static fw_status read_walls(const struct fw_node *given, struct fdtd_grid *grid, int axis) {
  struct fw_node *boundaries = fw_find(given, "boundaries");
  const char name[] = {fdtd_axis_name(grid, axis), 0};
  const struct fw_node *own = fw_find(boundaries, name);
  enum fdtd_wall *walls = grid->walls[axis];
  for (int side = 0; side < 2; side++)
    walls[side] = own ? own->items[side % own->count]->word : fw_word(boundaries, "all");
  if (grid->is_flat[axis]) {
    if (own && (walls[0] != FDTD_PERIODIC || walls[1] != FDTD_PERIODIC))
      fw_warn("%s: boundaries.%s has no effect: a flat axis is periodic", own->place, name);
    walls[0] = walls[1] = FDTD_PERIODIC;
  }
  if ((walls[0] == FDTD_PERIODIC) != (walls[1] == FDTD_PERIODIC))
    return fw_refuse("%s: %s is periodic on one side only; give it for both or for neither",
                     fw_place(boundaries, name), name);
  return FW_OK;
}

static fw_status count_cells(const struct fw_node *given, struct fdtd_grid *grid, int axis, double length) {
  const double count = grid->is_flat[axis] ? 1 : length / grid->h;
  if (count > MOST_CELLS_ALONG)
    return fw_refuse("%s: %.3g cells along %c are more than the %d that an axis may have; lower resolution",
                     fw_place(given, "resolution"), count, fdtd_axis_name(grid, axis), MOST_CELLS_ALONG);
  if (fdtd_is_periodic(grid, axis) && (!is_whole(count) || count < 0.5))
    return refuse_period(given, grid, axis);
  if (count < 0.5)
    return fw_refuse(
        "%s: the cell is less than one grid cell along %c; give 0 for a flat axis, or raise resolution",
        fw_place(given, "cell"), fdtd_axis_name(grid, axis));
  grid->cells[axis] = (int)lround(count);
  if (!is_whole(count))
    fw_warn("%s: the cell is %g grid cells along %c, and is taken as %d: a length of %g",
            fw_place(given, "cell"), count, fdtd_axis_name(grid, axis), grid->cells[axis],
            grid->cells[axis] * grid->h);
  grid->points[axis] = grid->cells[axis] + (grid->walls[axis][1] == FDTD_PMC);
  grid->corner[axis] = grid->is_flat[axis] ? 0 : -grid->cells[axis] * grid->h / 2;
  return FW_OK;
}

// It follows from the case alone, so that a checkpoint suits any number of ranks.
static int choose_turn(const struct fw_node *given) {
  const struct fw_node *sweep = fw_find(given, "bloch");
  double cells[3]; // 0 for an axis that needs no ghosts either
  for (int axis = 0; axis < 3; axis++) {
    cells[axis] = fw_find(given, "cell")->items[axis]->number * fw_number(given, "resolution");
    for (int64_t i = 0; sweep && i < sweep->count; i++)
      if (sweep->items[i]->items[axis]->number != 0)
        cells[axis] = fmax(cells[axis], 1);
  }
  int best = 0;
  if (cells[0] >= LONG_AXIS && cells[2] >= LONG_AXIS && cells[1] > 0) {
    // Slabs across a longer axis have smaller faces, and serve more ranks.
    for (int turn = 1; turn < 3; turn++)
      if (cells[(turn + 2) % 3] > 1.25 * cells[(best + 2) % 3] && cells[turn] >= fmin(cells[0], LONG_ROW))
        best = turn;
    return best;
  }
  for (int turn = 1; turn < 3; turn++) {
    const double middle = cells[(turn + 1) % 3], best_middle = cells[(best + 1) % 3];
    if (middle < best_middle || (middle == best_middle && cells[turn] > cells[best]))
      best = turn;
  }
  return best;
}

static fw_status read_thickness(struct fw_job *job, struct fdtd_grid *grid) {
  struct fw_node *given = job->parameters;
  grid->thickness =
      fw_find(given, "pml_thickness") ? fw_number(given, "pml_thickness") / grid->h : DEFAULT_LAYER_CELLS;
  bool is_used = false;
  for (int axis = 0; axis < 3; axis++) {
    const enum fdtd_wall *walls = grid->walls[axis];
    const int layers = fdtd_is_absorbing(walls[0]) + fdtd_is_absorbing(walls[1]);
    const int room =
        grid->cells[axis] - (walls[0] == FDTD_PMC || walls[1] == FDTD_PMC ? FDTD_FEWEST_PLANES : 1);
    if (layers && layers * ceil(grid->thickness - whole_tolerance) > room)
      return fw_refuse("%s: layers of thickness %g leave no room in the %g that the cell, which includes "
                       "them, measures along %c; enlarge the cell, or lower pml_thickness",
                       fw_place(given, "pml_thickness"), grid->thickness * grid->h,
                       grid->cells[axis] * grid->h, fdtd_axis_name(grid, axis));
    is_used |= layers > 0;
  }
  if (!is_used)
    fw_drop_key(given, "pml_thickness", "no wall is pml or absorber");
  else if (grid->thickness < 4)
    fw_warn("%s: layers of %.3g cells reflect strongly; 10 cells are pml_thickness: %g",
            fw_place(given, "pml_thickness"), grid->thickness, DEFAULT_LAYER_CELLS * grid->h);
  return FW_OK;
}

static fw_status read_sweep(struct fw_job *job, struct fdtd_grid *grid) {
  const struct fw_node *sweep = fw_find(job->parameters, "bloch");
  grid->members = sweep ? (int)sweep->count : 1;
  grid->is_sweep = sweep && !sweep->is_lone;
  grid->sweep = fw_allocate(job->arena, (size_t)grid->members, sizeof *grid->sweep);
  for (int member = 0; sweep && member < grid->members; member++)
    fdtd_read_vector(grid, sweep->items[member], "", grid->sweep[member]);
  for (int member = 0; member < grid->members; member++) {
    double dimensions = 0;
    for (int axis = 0; axis < 3; axis++) {
      grid->has_bloch[axis] |= grid->sweep[member][axis] != 0;
      dimensions += grid->is_flat[axis] ? pow(sin(M_PI * grid->sweep[member][axis] * grid->h), 2) : 1;
    }
    grid->stability_dimensions = fmax(grid->stability_dimensions, dimensions);
  }
  for (int axis = 0; axis < 3; axis++)
    if (grid->has_bloch[axis] && !fdtd_is_periodic(grid, axis))
      return fw_refuse("%s: bloch has a part along %c, which is not periodic; set boundaries.%c: periodic",
                       fw_place(job->parameters, "bloch"), fdtd_axis_name(grid, axis),
                       fdtd_axis_name(grid, axis));
  return FW_OK;
}

// The cells of a row that the device steps at once.
static int vector_of(const struct fw_job *job, const struct fdtd_grid *grid) {
  return (job->device.is_gpu ? 16 : 16 << job->device.instructions) / (int)grid->real_bytes;
}

fw_status fdtd_read_grid(struct fw_job *job, struct fdtd_grid *grid) {
  const struct fw_node *given = job->parameters;
  *grid = (struct fdtd_grid){.turn = choose_turn(given),
                             .h = 1 / fw_number(given, "resolution"),
                             .courant = fw_number(given, "courant"),
                             .precision = fw_word(given, "precision")};
  grid->dt = grid->courant * grid->h;
  grid->real_bytes = grid->precision == FW_DOUBLE ? sizeof(double) : sizeof(float);
  grid->layout.segment = (int)fw_max(vector_of(job, grid), 8);
  double lengths[3];
  fdtd_read_vector(grid, given, "cell", lengths);
  if (lengths[0] + lengths[1] + lengths[2] == 0)
    return fw_refuse("%s: every axis of the cell is flat; give one a length", fw_place(given, "cell"));
  for (int axis = 0; axis < 3; axis++) {
    grid->is_flat[axis] = lengths[axis] == 0;
    FW_TRY(read_walls(given, grid, axis));
  }
  for (int axis = 0; axis < 3; axis++)
    FW_TRY(count_cells(given, grid, axis, lengths[axis]));
  if (fdtd_cell_count(grid) > most_cells)
    return fw_refuse("%s: %.3g cells fit in no machine's memory; lower resolution",
                     fw_place(given, "resolution"), fdtd_cell_count(grid));
  FW_TRY(read_thickness(job, grid));
  return read_sweep(job, grid);
}

static bool is_complex(const struct fdtd_grid *grid, bool has_phases) {
  for (int member = 0; member < grid->members; member++)
    for (int axis = 0; axis < 3; axis++) {
      const double half_turns = 2 * grid->sweep[member][axis] * grid->cells[axis] * grid->h;
      if (half_turns != 0 &&
          (has_phases || grid->is_flat[axis] || fabs(half_turns - round(half_turns)) > 1e-12))
        return true;
    }
  return false;
}

int fdtd_wall_ghosts(const struct fdtd_grid *grid, int axis, int side) {
  return !grid->layout.is_flat[axis] && grid->walls[axis][side] >= FDTD_PMC ? FDTD_GHOSTS : 0;
}

// Along x, a layer is widened to whole vectors.
static void lay_out_axis(struct fdtd_grid *grid, int axis, int vector) {
  struct fdtd_layout *layout = &grid->layout;
  const struct fw_slab own = axis == 2 ? grid->slab : (struct fw_slab){0, grid->points[axis]};
  layout->is_flat[axis] = grid->is_flat[axis] && !grid->has_bloch[axis];
  int ghosts[2];
  for (int side = 0; side < 2; side++) {
    const bool is_at_wall = side ? own.first + own.count == grid->points[axis] : own.first == 0;
    ghosts[side] = is_at_wall || layout->is_flat[axis] ? fdtd_wall_ghosts(grid, axis, side) : FDTD_GHOSTS;
  }
  grid->origin[axis] = (int)own.first - ghosts[0];
  layout->own_first[axis] = ghosts[0];
  layout->own_end[axis] = ghosts[0] + (int)own.count;
  layout->size[axis] = layout->own_end[axis] + ghosts[1];
  if (axis == 0)
    layout->pitch =
        (int)fw_round_up(layout->size[0], fw_max(64 / (int64_t)grid->real_bytes, layout->segment));

  const int end = axis == 0 ? layout->pitch : layout->size[axis];
  const struct fw_slab low = fdtd_pml_cells(grid, axis, 0), high = fdtd_pml_cells(grid, axis, 1);
  struct fdtd_layer *layer = &layout->layers[axis];
  layer->low =
      low.count ? (int)fw_min(fw_round_up(fw_max(low.count - grid->origin[axis], 0), vector), end) : 0;
  layer->high =
      high.count ? (int)fw_min(fw_max(high.first - grid->origin[axis], 0) / vector * vector, end) : end;
  layer->high = (int)fw_max(layer->high, layer->low);
}

void fdtd_lay_out(const struct fw_job *job, bool has_phases, struct fdtd_grid *grid) {
  struct fdtd_layout *layout = &grid->layout;
  layout->parts = is_complex(grid, has_phases) ? 2 : 1;
  layout->courant = grid->courant;
  for (int axis = 0; axis < 3; axis++)
    lay_out_axis(grid, axis, axis == 0 ? vector_of(job, grid) : 1);

  struct fdtd_layer *layers = layout->layers;
  const int64_t pitch = layout->pitch, rows = layout->size[1], planes = layout->size[2];
  layers[0].slot = fdtd_layer_cells_below(&layers[0], layout->pitch);
  layers[1].slot = layers[2].slot = pitch;
  layout->row = 6 * pitch + 4 * layers[0].slot;
  layout->plane = rows * layout->row + 4 * pitch * fdtd_layer_cells_below(&layers[1], layout->size[1]);
  // The same row of successive planes must not fall on the same sets of a CPU's cache.
  const int64_t page = PAGE_BYTES / (int64_t)grid->real_bytes;
  if (!job->device.is_gpu && layout->plane > 32 * page)
    layout->plane = (fw_divide_up(layout->plane, page) | 1) * page;
  layout->part =
      planes * layout->plane + 4 * pitch * rows * fdtd_layer_cells_below(&layers[2], layout->size[2]);
  const int64_t bases[3] = {6 * pitch, rows * layout->row, planes * layout->plane};
  for (int axis = 0; axis < 3; axis++) {
    layers[axis].base = bases[axis];
    layers[axis].stride[0] = 1;
    layers[axis].stride[1] = axis == 0 ? layout->row : 4 * pitch;
    layers[axis].stride[2] = axis == 2 ? 4 * pitch * rows : layout->plane;
  }
}

void fdtd_read_vector(const struct fdtd_grid *grid, const struct fw_node *section, const char *name,
                      double vector[3]) {
  const struct fw_node *list = fw_find(section, name);
  for (int axis = 0; axis < 3; axis++)
    vector[axis] = list ? list->items[fdtd_user_axis(grid, axis)]->number : 0;
}

double fdtd_cell_count(const struct fdtd_grid *grid) {
  return (double)grid->cells[0] * grid->cells[1] * grid->cells[2];
}

struct fdtd_image fdtd_resolve(const struct fdtd_grid *grid, int member, int axis, int index, bool is_half) {
  const int cells = grid->cells[axis];
  if (fdtd_is_periodic(grid, axis)) {
    const int inside = (index % cells + cells) % cells;
    const double angle = 2 * M_PI * grid->sweep[member][axis] * (index - inside) * grid->h;
    return (struct fdtd_image){inside, grid->layout.parts == 1 ? round(cos(angle))
                                                               : cos(angle) + sin(angle) * FDTD_I};
  }
  struct fdtd_image image = {.factor = 1};
  int halves = 2 * index + is_half;
  while (halves < 0 || halves > 2 * cells) {
    const int side = halves > 0;
    halves = 4 * cells * side - halves;
    image.factor *= (grid->walls[axis][side] == FDTD_PMC) != is_half ? 1 : -1;
    image.is_mirrored = !image.is_mirrored;
  }
  const bool is_on_wall = halves % (2 * cells) == 0;
  if (is_on_wall && grid->walls[axis][halves > 0] != FDTD_PMC)
    return (struct fdtd_image){0, 0};
  image.index = halves / 2;
  return image;
}

double fdtd_position(const struct fdtd_grid *grid, int axis, int index, bool is_half) {
  return grid->is_flat[axis] ? 0 : (2 * index + is_half - grid->cells[axis]) * (grid->h / 2);
}

double complex fdtd_bloch_phase(const struct fdtd_grid *grid, int member, int axis, double cells) {
  const double angle = 2 * M_PI * grid->sweep[member][axis] * (grid->corner[axis] + cells * grid->h);
  return cos(angle) + sin(angle) * FDTD_I;
}

double fdtd_depth(const struct fdtd_grid *grid, enum fdtd_wall kind, int axis, double cells) {
  double depth = 0;
  for (int side = 0; side < 2; side++)
    if (grid->walls[axis][side] == kind)
      depth = fmax(depth, grid->thickness - (side ? grid->cells[axis] - cells : cells));
  return depth > whole_tolerance ? fmin(depth / grid->thickness, 1) : 0;
}

struct fw_slab fdtd_pml_cells(const struct fdtd_grid *grid, int axis, int side) {
  const int count = grid->walls[axis][side] == FDTD_PML ? (int)ceil(grid->thickness - whole_tolerance) : 0;
  return (struct fw_slab){side ? grid->cells[axis] - count : 0, count};
}

double fdtd_pml_decay(double courant, double index, double depth) {
  return exp(-3.2 * courant / index * depth * depth * depth);
}
