#include "fdtd/state.h"

#include "core/ranks.h"

// Poles lie in lists that differ from device to device. They pass through the scratch copy of the fields, one
// variable at a time, to be saved on the box that holds their material.
struct fdtd_pole_store {
  double (*ends)[2][3]; // of each material: minus its first index, and one more than its last
  const void *spread;   // the variable that the scratch holds
  int64_t lacks_ghosts; // errands step the poles of only one layer of them
};

struct pole_variable {
  struct fdtd_simulation *simulation;
  int pole, variable;
  struct fdtd_window *window;
};

// The ghosts beyond a wall belong to the state. Sources and poles act on them apart, so by rounding they
// differ from the cells whose images they are.
static struct fw_slab with_wall_ghosts(const struct fdtd_grid *grid, int axis, struct fw_slab cells) {
  if (cells.count == 0)
    return cells;
  const int low = cells.first == 0 ? fdtd_wall_ghosts(grid, axis, 0) : 0;
  const int high = cells.first + cells.count == grid->points[axis] ? fdtd_wall_ghosts(grid, axis, 1) : 0;
  return (struct fw_slab){cells.first - low, cells.count + low + high};
}

static struct fw_slab all_cells(const struct fdtd_grid *grid, int axis) {
  return with_wall_ghosts(grid, axis, (struct fw_slab){0, grid->points[axis]});
}

static struct fw_slab own_cells(const struct fdtd_grid *grid, int axis) {
  return axis == 2 ? with_wall_ghosts(grid, axis, grid->slab) : all_cells(grid, axis);
}

static void widen_ends(const struct fdtd_medium *medium, const struct fdtd_filling *filling,
                       double ends[2][3]) {
  const struct fdtd_layout *layout = &medium->grid->layout;
  const int64_t across = layout->pitch / layout->segment, row = filling->segment / across;
  const int64_t start[3] = {filling->segment % across * layout->segment, row % layout->size[1],
                            row / layout->size[1]};
  int64_t first[3], end[3];
  for (int axis = 0; axis < 3; axis++) {
    const struct fw_slab own = own_cells(medium->grid, axis);
    const int64_t own_first = own.first - medium->grid->origin[axis];
    first[axis] = fw_max(start[axis], own_first);
    end[axis] = fw_min(start[axis] + (axis ? 1 : layout->segment), own_first + own.count);
  }
  while (first[0] < end[0] &&
         !fdtd_holds_cell(layout, &medium->weights, filling->record, first[0] - start[0]))
    first[0]++;
  while (first[0] < end[0] &&
         !fdtd_holds_cell(layout, &medium->weights, filling->record, end[0] - 1 - start[0]))
    end[0]--;
  for (int axis = 0; axis < 3 && first[0] < end[0] && first[1] < end[1] && first[2] < end[2]; axis++) {
    ends[0][axis] = (double)fw_max((int64_t)ends[0][axis], -first[axis] - medium->grid->origin[axis]);
    ends[1][axis] = (double)fw_max((int64_t)ends[1][axis], end[axis] + medium->grid->origin[axis]);
  }
}

fw_status fdtd_create_pole_store(struct fdtd_simulation *simulation) {
  const struct fdtd_materials *materials = &simulation->scene.materials;
  const struct fdtd_medium *medium = &simulation->medium;
  struct fdtd_pole_store *store = simulation->poles =
      FW_NEW(simulation->job->arena, struct fdtd_pole_store, 1);
  store->ends = fw_allocate(simulation->job->arena, (size_t)materials->count, sizeof *store->ends);
  for (int64_t m = 0; m < materials->count; m++)
    for (int axis = 0; axis < 3; axis++)
      store->ends[m][0][axis] = -simulation->grid.points[axis];
  for (int64_t i = 0; i < medium->filling_count; i++)
    widen_ends(medium, &medium->fillings[i], store->ends[medium->fillings[i].material - materials->list]);
  return fw_max_over_ranks((double *)store->ends, 6 * (int)materials->count);
}

// A box of fields, or with an axis of its psi, as [part][slot][z][y][x].
static struct fw_array grid_array(struct fw_arena *arena, const struct fdtd_engine *engine, void *copy,
                                  const struct fw_slab box[3], int slots, int psi_axis) {
  const struct fdtd_grid *grid = engine->grid;
  const struct fdtd_layout *layout = &engine->layout;
  const struct fw_slab planes = fw_slab_overlap(box[2], own_cells(grid, 2));
  const int64_t skipped = planes.count ? planes.first - box[2].first : 0;
  struct fdtd_window *window = FW_NEW(arena, struct fdtd_window, 1);
  *window = (struct fdtd_window){
      engine, NULL, 5, {0, 0, skipped}, {layout->part, layout->pitch, layout->plane, layout->row, 1}};
  const int x = (int)box[0].first - grid->origin[0], y = (int)box[1].first - grid->origin[1],
            z = (int)planes.first - grid->origin[2];
  if (planes.count)
    window->memory = fdtd_reals_after(grid, copy,
                                      psi_axis < 0 ? fdtd_offset(layout, 0, x, y, z)
                                                   : fdtd_psi_offset(layout, psi_axis, x, y, z));
  if (psi_axis >= 0) {
    window->stride[1] = layout->layers[psi_axis].slot;
    window->stride[2] = layout->layers[psi_axis].stride[2];
    window->stride[3] = layout->layers[psi_axis].stride[1];
  }
  return (struct fw_array){
      .units = "1",
      .element = grid->precision == FW_DOUBLE ? FW_FLOAT64 : FW_FLOAT32,
      .axes = 5,
      .shape = {layout->parts, slots, box[2].count, box[1].count, box[0].count},
      .holding = FW_SPLIT,
      .owned = {{0, 0, skipped}, {layout->parts, slots, planes.count, box[1].count, box[0].count}},
      .get = fdtd_window_get,
      .put = fdtd_window_put,
      .context = window};
}

static fw_status move_pole(const struct pole_variable *variable, bool is_spread) {
  const struct fdtd_engine *engine = &variable->simulation->engine;
  const struct fdtd_lists *lists = &variable->simulation->stepper.lists;
  struct fdtd_listed work = fdtd_work_on(engine, lists, lists->dispersive, engine->current);
  work.pole = variable->pole;
  work.variable = variable->variable;
  if (!is_spread)
    return FDTD_LAUNCH(engine, collect_pole, &work);
  FW_TRY(fw_stream_clear(engine->stream, work.scratch, fdtd_copy_bytes(engine->grid)));
  return FDTD_LAUNCH(engine, spread_pole, &work);
}

static fw_status get_pole(void *context, const struct fw_box *box, void *buffer) {
  const struct pole_variable *variable = context;
  if (variable->simulation->poles->spread != variable)
    FW_TRY(move_pole(variable, true));
  variable->simulation->poles->spread = variable;
  return fdtd_window_get(variable->window, box, buffer);
}

// Cells that are still to come get stale values for the time being.
static fw_status put_pole(void *context, const struct fw_box *box, void *buffer) {
  const struct pole_variable *variable = context;
  FW_TRY(fdtd_window_put(variable->window, box, buffer));
  return move_pole(variable, false);
}

static void describe_poles(struct fdtd_simulation *simulation, int64_t m, struct fw_contents *state) {
  const struct fdtd_material *material = &simulation->scene.materials.list[m];
  const struct fdtd_engine *engine = &simulation->engine;
  struct fw_slab box[3];
  for (int axis = 0; axis < 3; axis++) {
    box[axis].first = (int64_t)-simulation->poles->ends[m][0][axis];
    box[axis].count = (int64_t)simulation->poles->ends[m][1][axis] - box[axis].first;
  }
  for (int i = 0; box[0].count > 0 && i < 2 * material->pole_count; i++) {
    if (i % 2 >= fdtd_variable_count(material, i / 2))
      continue;
    struct fw_array array = grid_array(state->arena, engine, engine->copies[!engine->current], box, 3, -1);
    struct pole_variable *variable = FW_NEW(state->arena, struct pole_variable, 1);
    *variable = (struct pole_variable){simulation, material->first_current + i / 2, i % 2, array.context};
    array.path = fw_format(state->arena, "/poles/%d/%s", variable->pole,
                           i % 2 == FDTD_CHANGE ? "change" : "polarization");
    array.description = "a pole's variable on the box that holds its material";
    array.get = get_pole;
    array.put = put_pole;
    array.context = variable;
    fw_add_array(state, array);
  }
}

static void describe_fields(const struct fdtd_engine *engine, struct fw_contents *state) {
  const struct fdtd_grid *grid = engine->grid;
  for (int layer = -1; layer < 6; layer++) {
    struct fw_slab box[3] = {all_cells(grid, 0), all_cells(grid, 1), all_cells(grid, 2)};
    const int axis = layer < 0 ? -1 : layer / 2;
    if (layer >= 0 && (box[axis] = fdtd_pml_cells(grid, axis, layer % 2)).count == 0)
      continue;
    struct fw_array array =
        grid_array(state->arena, engine, engine->copies[engine->current], box, layer < 0 ? 6 : 4, axis);
    array.path = layer < 0 ? "/fields"
                           : fw_format(state->arena, "/psi/%c_%s", fdtd_axis_name(grid, axis),
                                       layer % 2 ? "high" : "low");
    array.description =
        fw_format(state->arena,
                  "%s, with the ghosts beyond periodic and magnetic walls, as [part][component][%c][%c][%c]",
                  layer < 0 ? "E and H" : "the PML's memory", fdtd_axis_name(grid, 2),
                  fdtd_axis_name(grid, 1), fdtd_axis_name(grid, 0));
    fw_add_array(state, array);
  }
}

void fdtd_describe_state(struct fdtd_simulation *simulation, struct fw_contents *state) {
  struct fdtd_course *course = &simulation->course;
  const int members = simulation->grid.members;
  course->planned = simulation->planned;
  fw_add_array(state, (struct fw_array){"/course/member", "1", "of the sweep, under way", FW_INT64,
                                        .data = &course->member});
  fw_add_array(state, (struct fw_array){"/course/planned", "1", "steps of each member", FW_INT64,
                                        .data = &course->planned});
  fw_add_array(
      state,
      (struct fw_array){
          "/course/steps", "1", "taken by each member", FW_INT64, 1, {members}, .data = course->steps});
  fw_add_array(state, (struct fw_array){"/course/energies",
                                        "1",
                                        "at the peak, and at the latest check",
                                        FW_FLOAT64,
                                        2,
                                        {members, 2},
                                        .data = course->energies});
  describe_fields(&simulation->engine, state);
  simulation->poles->spread = NULL;
  if (simulation->scene.materials.current_count > 0)
    fw_add_array(state, (struct fw_array){"/poles/lack_ghosts", "1",
                                          "1 if the poles beyond the walls were not all stepped", FW_INT64,
                                          .data = &simulation->poles->lacks_ghosts});
  for (int64_t m = 0; m < simulation->scene.materials.count; m++)
    describe_poles(simulation, m, state);
  for (int i = 0; i < simulation->monitors.count; i++) {
    const struct fdtd_monitor *monitor = &simulation->monitors.list[i];
    for (int patch = 0; monitor->recorder.frequency_count > 0 && patch < monitor->recorder.patch_count;
         patch++) {
      struct fw_array array = fdtd_patch_array(state->arena, &monitor->recorder, patch, false);
      array.path = fw_format(state->arena, "%s/sums_%d", monitor->path, patch);
      array.units = "a/c";
      array.description = "running Fourier sums on a patch of points";
      fw_add_array(state, array);
    }
  }
}

static fw_status fill_ghosts(const struct fdtd_exchange *exchange, void *copy) {
  FW_TRY(fdtd_start_exchange(exchange, copy));
  return fdtd_finish_exchange(exchange, copy);
}

// Passes each variable of the poles through the scratch copy, where its ghosts are filled: by an exchange, or
// where that is NULL like those of the fields.
static fw_status fill_ghosts_of_poles(struct fdtd_simulation *simulation,
                                      const struct fdtd_exchange *exchange) {
  const struct fdtd_ghosts *ghosts = &simulation->stepper.ghosts;
  void *scratch = simulation->engine.copies[!simulation->engine.current];
  for (int i = 0; i < 2 * simulation->scene.materials.current_count; i++) {
    const struct pole_variable variable = {simulation, i / 2, i % 2};
    FW_TRY(move_pole(&variable, true));
    FW_TRY(exchange ? fill_ghosts(exchange, scratch) : fdtd_fill_ghosts(ghosts, scratch));
    FW_TRY(move_pole(&variable, false));
  }
  return FW_OK;
}

fw_status fdtd_complete_state(struct fdtd_simulation *simulation) {
  const struct fdtd_engine *engine = &simulation->engine;
  if (fdtd_is_idle(&simulation->grid))
    return FW_OK;
  struct fdtd_exchange between_ranks;
  FW_TRY(fdtd_create_exchange(engine, &simulation->medium, &simulation->monitors, false, &between_ranks));
  FW_TRY(fill_ghosts_of_poles(simulation, &between_ranks));
  return fill_ghosts(&between_ranks, engine->copies[engine->current]);
}

fw_status fdtd_ready_poles(struct fdtd_simulation *simulation) {
  const bool is_due = simulation->poles->lacks_ghosts && !simulation->engine.runs_errands;
  simulation->poles->lacks_ghosts = simulation->engine.runs_errands;
  return is_due && !fdtd_is_idle(&simulation->grid) ? fill_ghosts_of_poles(simulation, NULL) : FW_OK;
}
