#include "fdtd/lists.h"

#include <string.h>

// Marks on a segment. A list holds whole segments, so only their first cells touch the one before along x.
enum { CUT = 1, CUT_AT_START = 2, DISPERSIVE = 4, DISPERSIVE_AT_START = 8 };

struct marking {
  const struct fdtd_layout *layout;
  const struct fdtd_medium *medium;
  uint8_t *marks;
  int32_t *nodes, *curls, *increments; // each segment's record of nodes, and its places on the shelves; or 0
  int64_t count, steps[3];             // from a segment to the next along each axis
};

static struct fdtd_segment segment_at(const struct marking *marking, int64_t segment) {
  const struct fdtd_layout *layout = marking->layout;
  const int64_t across = layout->pitch / layout->segment, row = segment / across;
  return (struct fdtd_segment){(int32_t)(segment % across) * layout->segment,
                               (int32_t)(row % layout->size[1]), (int32_t)(row / layout->size[1])};
}

// The neighbour along an axis, or -1. On a flat axis a segment is its own.
static int64_t beside(const struct marking *marking, int64_t segment, int axis, int way) {
  const struct fdtd_segment at = segment_at(marking, segment);
  const int index = axis == 0 ? at.x + way * marking->layout->segment : (axis == 1 ? at.y : at.z) + way;
  if (marking->layout->is_flat[axis])
    return segment;
  return index >= 0 && index < marking->layout->size[axis] ? segment + way * marking->steps[axis] : -1;
}

// A node's terms reach the edges on both sides of it.
static void mark_segments(struct marking *marking) {
  const struct fdtd_medium *medium = marking->medium;
  const struct fdtd_layout *layout = marking->layout;
  // Of a joined slab, H needs E on one plane below this one and on two above.
  const int64_t first = layout->is_joined[0] ? (layout->own_first[2] - 1) * marking->steps[2] : 0,
                end = layout->is_joined[1] ? (layout->own_end[2] + FDTD_JOINED_GHOSTS) * marking->steps[2]
                                           : marking->count;
  for (int64_t segment = first; segment < end; segment++) {
    const int32_t record = medium->nodes.of_segment[segment];
    if (!record)
      continue;
    const bool is_at_start = fdtd_holds_cell(marking->layout, &medium->nodes, record, 0);
    marking->marks[segment] |=
        CUT | (is_at_start || fdtd_holds_cell(marking->layout, &medium->nodes, record, 1) ? CUT_AT_START : 0);
    for (int axis = !is_at_start; axis < 3; axis++) {
      const int64_t before = beside(marking, segment, axis, -1);
      if (before >= 0)
        marking->marks[before] |= CUT | (axis > 0 && is_at_start ? CUT_AT_START : 0);
    }
  }
  for (const struct fdtd_filling *filling = medium->fillings;
       filling < medium->fillings + medium->filling_count; filling++)
    marking->marks[filling->segment] |=
        DISPERSIVE |
        (fdtd_holds_cell(marking->layout, &medium->weights, filling->record, 0) ? DISPERSIVE_AT_START : 0);
}

static fw_status upload_list(const struct fw_device *device, const void *entries, int64_t count, size_t size,
                             struct fdtd_list *list) {
  *list = (struct fdtd_list){.count = count, .entry_bytes = size};
  return count ? fw_device_upload(device, &list->entries, entries, (size_t)count * size) : FW_OK;
}

static int32_t number_beside(const struct marking *marking, const int32_t *numbers, int64_t segment, int axis,
                             int way) {
  const int64_t other = segment < 0 ? -1 : beside(marking, segment, axis, way);
  return other < 0 ? 0 : numbers[other];
}

// Gives each segment of the rim a place. A row starts after an empty one, so that the row before ends in
// zeros.
static fw_status list_rim(const struct marking *marking, const struct fw_device *device, unsigned kinds,
                          int32_t *places, struct fdtd_list *list, int32_t *place_count) {
  FW_LOCAL_ARENA(arena);
  for (int64_t segment = 0; segment < marking->count; segment++)
    if (marking->marks[segment] & kinds) {
      places[segment] = 1;
      for (int axis = !(marking->marks[segment] & 2 * kinds); axis < 3; axis++) {
        const int64_t before = beside(marking, segment, axis, -1);
        places[before < 0 ? segment : before] = 1;
      }
    }
  *place_count = 1;
  int64_t count = 0;
  for (int64_t segment = 0; segment < marking->count; segment++)
    if (places[segment]) {
      *place_count += segment % marking->steps[1] == 0;
      places[segment] = (*place_count)++;
      count++;
    }
  struct fdtd_segment *entries = FW_NEW(&arena, struct fdtd_segment, count);
  for (int64_t segment = 0, i = 0; i < count; segment++)
    if (places[segment]) {
      entries[i] = segment_at(marking, segment);
      for (int axis = 0; axis < 3; axis++)
        entries[i].places[axis] = axis ? number_beside(marking, places, segment, axis, 1) : places[segment];
      i++;
    }
  return upload_list(device, entries, count, sizeof *entries, list);
}

// With a margin at each end, since places are read one cell past theirs.
static fw_status create_shelf(const struct fdtd_engine *engine, int32_t place_count,
                              struct fdtd_shelf *shelf) {
  const struct fdtd_layout *layout = &engine->layout;
  void *start = NULL;
  shelf->stride = ((int64_t)place_count + 2) * layout->segment;
  FW_TRY(fw_device_allocate(engine->device, &start,
                            (size_t)(3 * layout->parts * shelf->stride) * engine->grid->real_bytes));
  shelf->values = fdtd_reals_after(engine->grid, start, layout->segment);
  return FW_OK;
}

// Each record ends with the next segment's first cell.
static fw_status upload_nodes(const struct marking *marking, const struct fdtd_engine *engine,
                              struct fdtd_lists *lists) {
  int32_t *numbers = marking->nodes;
  const struct fdtd_records *nodes = &marking->medium->nodes;
  const int length = marking->layout->segment;
  int32_t count = 1;
  for (int64_t segment = 0; segment < marking->count; segment++)
    if (marking->marks[segment] & CUT)
      numbers[segment] = count++;
  FW_LOCAL_ARENA(arena);
  double *values = FW_NEW(&arena, double, (int64_t)count * 3 * (length + 1));
  for (int64_t segment = 0; segment < marking->count; segment++) {
    if (!(marking->marks[segment] & CUT))
      continue;
    const int64_t next = beside(marking, segment, 0, 1), own = nodes->of_segment[segment];
    for (int pair = 0; pair < 3; pair++) {
      double *to = values + ((int64_t)numbers[segment] * 3 + pair) * (length + 1);
      memcpy(to, nodes->values + (own * 3 + pair) * length, length * sizeof *to);
      to[length] = next < 0 ? 0 : nodes->values[((int64_t)nodes->of_segment[next] * 3 + pair) * length];
    }
  }
  return fdtd_upload_reals(engine->grid, engine->device, &lists->nodes, values,
                           (int64_t)count * 3 * (length + 1));
}

static fw_status list_special(const struct marking *marking, const struct fw_device *device, unsigned kinds,
                              struct fdtd_list *list) {
  FW_LOCAL_ARENA(arena);
  const struct fdtd_medium *medium = marking->medium;
  int64_t count = 0, filling = 0;
  for (int64_t segment = 0; segment < marking->count; segment++)
    count += (marking->marks[segment] & kinds) != 0;
  struct fdtd_special *entries = FW_NEW(&arena, struct fdtd_special, count), *next = entries;
  int32_t currents = 0;
  for (int64_t segment = 0; next < entries + count; segment++) {
    if (!marking->marks[segment])
      continue;
    const struct fdtd_segment at = segment_at(marking, segment);
    struct fdtd_special entry = {at.x,
                                 at.y,
                                 at.z,
                                 {marking->nodes[segment]},
                                 currents,
                                 .increment = marking->increments[segment],
                                 .own = marking->curls[segment]};
    for (; filling < medium->filling_count && medium->fillings[filling].segment == segment; filling++)
      currents += medium->fillings[filling].material->current_count;
    entry.current_count = currents - entry.first_current;
    for (int axis = 1; axis < 3 && marking->marks[segment] & CUT; axis++) {
      entry.nodes[axis] = number_beside(marking, marking->nodes, segment, axis, 1);
      entry.ahead[axis - 1] = number_beside(marking, marking->curls, segment, axis, 1);
      entry.behind[axis - 1] = number_beside(marking, marking->curls, segment, axis, -1);
      entry.skew[axis - 1] =
          number_beside(marking, marking->curls, beside(marking, segment, axis, 1), 3 - axis, -1);
    }
    if (marking->marks[segment] & kinds)
      *next++ = entry;
  }
  return upload_list(device, entries, count, sizeof *entries, list);
}

static fw_status upload_poles(const struct fdtd_engine *engine, const struct fdtd_materials *materials,
                              const struct fdtd_medium *medium, struct fdtd_lists *lists) {
  FW_LOCAL_ARENA(arena);
  const struct fdtd_grid *grid = engine->grid;
  const int length = 3 * grid->layout.segment;
  double(*constants)[4] = fw_allocate(&arena, (size_t)materials->current_count, sizeof *constants);
  for (const struct fdtd_material *material = materials->list; material < materials->list + materials->count;
       material++)
    fdtd_current_constants(grid, material, constants + material->first_current);
  FW_TRY(fdtd_upload_reals(grid, engine->device, &lists->poles.constants, constants[0],
                           4 * materials->current_count));
  int64_t count = 0;
  for (int64_t i = 0; i < medium->filling_count; i++)
    count += medium->fillings[i].material->current_count;
  if (2 * count > INT32_MAX)
    return fw_fail("%ld segments of poles are too many for one rank; use more ranks", count);
  struct fdtd_current *currents = FW_NEW(&arena, struct fdtd_current, count), *next = currents;
  int32_t variables = 0;
  for (const struct fdtd_filling *filling = medium->fillings; next < currents + count; filling++)
    for (int i = 0; i < filling->material->current_count; i++) {
      *next = (struct fdtd_current){filling->material->first_current + i, filling->record, variables,
                                    fdtd_variable_count(filling->material, i)};
      variables += next++->variable_count;
    }
  FW_TRY(
      fw_device_upload(engine->device, &lists->poles.currents, currents, (size_t)count * sizeof *currents));
  FW_TRY(fdtd_upload_reals(grid, engine->device, &lists->poles.weights, medium->weights.values,
                           medium->weights.count * length));
  lists->pole_state_bytes = (size_t)variables * (size_t)(length * grid->layout.parts) * grid->real_bytes;
  return fw_device_allocate(engine->device, &lists->poles.state, lists->pole_state_bytes);
}

static bool is_absorbing(const struct fdtd_grid *grid, int axis, int first, int count) {
  return fdtd_depth(grid, FDTD_ABSORBER, axis, grid->origin[axis] + first) > 0 ||
         fdtd_depth(grid, FDTD_ABSORBER, axis, grid->origin[axis] + first + count) > 0;
}

static fw_status list_absorbing(const struct fdtd_engine *engine, struct fdtd_list *list) {
  FW_LOCAL_ARENA(arena);
  const struct fdtd_layout *layout = &engine->layout;
  struct fdtd_segment *entries = NULL;
  int64_t count = 0;
  const bool has_ends = is_absorbing(engine->grid, 0, 0, layout->size[0]);
  for (int z = 0; z < layout->size[2]; z++)
    for (int y = 0; y < layout->size[1]; y++) {
      const bool is_whole = is_absorbing(engine->grid, 2, z, 1) || is_absorbing(engine->grid, 1, y, 1);
      for (int x = 0; (is_whole || has_ends) && x < layout->size[0]; x += layout->segment)
        if (is_whole || is_absorbing(engine->grid, 0, x, layout->segment))
          *FW_APPEND(&arena, entries, count) = (struct fdtd_segment){x, y, z};
    }
  return upload_list(engine->device, entries, count, sizeof *entries, list);
}

fw_status fdtd_create_lists(const struct fdtd_engine *engine, const struct fdtd_scene *scene,
                            const struct fdtd_medium *medium, struct fdtd_lists *lists) {
  *lists = (struct fdtd_lists){0};
  FW_TRY(list_absorbing(engine, &lists->absorbing));
  if (medium->nodes.count == 1 && medium->filling_count == 0)
    return FW_OK;
  FW_LOCAL_ARENA(arena);
  const struct fdtd_layout *layout = &engine->layout;
  const int64_t count = fdtd_segment_count(layout);
  struct marking marking = {layout,
                            medium,
                            FW_NEW(&arena, uint8_t, count),
                            FW_NEW(&arena, int32_t, count),
                            FW_NEW(&arena, int32_t, count),
                            FW_NEW(&arena, int32_t, count),
                            count,
                            {1, fdtd_first_segment(layout, 1, 0), fdtd_first_segment(layout, 0, 1)}};
  mark_segments(&marking);
  FW_TRY(upload_nodes(&marking, engine, lists));
  FW_TRY(upload_poles(engine, &scene->materials, medium, lists));
  int32_t places = 0;
  FW_TRY(list_rim(&marking, engine->device, CUT, marking.curls, &lists->cut_rim, &places));
  FW_TRY(create_shelf(engine, places, &lists->midway_h));
  FW_TRY(create_shelf(engine, places, &lists->curls));
  if (!engine->runs_errands) {
    FW_TRY(list_rim(&marking, engine->device, CUT | DISPERSIVE, marking.increments, &lists->special_rim,
                    &places));
    FW_TRY(create_shelf(engine, places, &lists->increments));
  }
  FW_TRY(list_special(&marking, engine->device, CUT, &lists->cut));
  FW_TRY(list_special(&marking, engine->device, DISPERSIVE, &lists->dispersive));
  lists->special = lists->cut.count ? lists->cut : lists->dispersive;
  return !engine->runs_errands && lists->cut.count && lists->dispersive.count
             ? list_special(&marking, engine->device, CUT | DISPERSIVE, &lists->special)
             : FW_OK;
}

struct fdtd_listed fdtd_work_on(const struct fdtd_engine *engine, const struct fdtd_lists *lists,
                                struct fdtd_list list, int state) {
  return (struct fdtd_listed){engine->layout,        list.entries,           list.count,   list.entry_bytes,
                              engine->copies[state], engine->copies[!state], lists->nodes, lists->midway_h,
                              lists->curls,          lists->increments,      lists->poles};
}
