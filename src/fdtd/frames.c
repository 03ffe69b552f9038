#include "fdtd/frames.h"

#include "core/ranks.h"
#include "core/timers.h"
#include "driver/folder.h"
#include "io/arrays.h"
#include "io/xdmf.h"

#include <string.h>

#define EACH_FRAME_MONITOR(monitor, monitors)                                                                \
  for (const struct fdtd_monitor *monitor = (monitors)->list;                                                \
       monitor < (monitors)->list + (monitors)->count; monitor++)                                            \
    if (monitor->kind == FDTD_FRAMES)

int64_t fdtd_next_frame(const struct fdtd_simulation *simulation, int64_t passes) {
  int64_t next = INT64_MAX;
  EACH_FRAME_MONITOR (monitor, &simulation->monitors)
    next = fw_min(next, (passes / monitor->recorder.interval + 1) * monitor->recorder.interval);
  return simulation->job->folder ? next : INT64_MAX;
}

double fdtd_frame_time(const struct fdtd_grid *grid, const struct fdtd_monitor *monitor, int64_t frame) {
  return 2 * (double)((frame + 1) * monitor->recorder.interval) * grid->dt;
}

int64_t fdtd_frame_count(const struct fdtd_monitor *monitor, int64_t steps) {
  return fdtd_passes_of(steps) / monitor->recorder.interval;
}

static double coordinate(const struct fdtd_grid *grid, const struct fdtd_monitor *monitor, int axis,
                         int index) {
  return grid->corner[axis] + (fdtd_box_start(&monitor->region, axis) + index) * grid->h;
}

void fdtd_add_coordinates(struct fw_contents *contents, const struct fdtd_grid *grid,
                          const struct fdtd_monitor *monitor, const char *group, const char *paths[3]) {
  for (int user_axis = 0; user_axis < 3; user_axis++) {
    const int axis = fdtd_own_axis(grid, user_axis), count = monitor->recorder.patches[0].count[axis];
    double *values = FW_NEW(contents->arena, double, count);
    for (int i = 0; i < count; i++)
      values[i] = coordinate(grid, monitor, axis, i);
    paths[2 - user_axis] = fw_format(contents->arena, "%s/%c", group, "xyz"[user_axis]);
    fw_add_column(contents, paths[2 - user_axis], "a", "position of the points", values, count);
  }
}

static const char *frame_name(struct fw_arena *arena, const struct fdtd_monitor *monitor, int64_t frame) {
  return fw_format(arena, "snapshots/%s_%06ld.h5", monitor->entry->name, frame);
}

// Complex fields are written as two real ones, which ParaView can show.
static const char *dataset_of(struct fw_arena *arena, const struct fdtd_grid *grid,
                              const struct fdtd_patch *patch, int part) {
  return fw_format(arena, "/%s%s", fdtd_component_name(grid, patch->component), part ? "_imag" : "");
}

static struct fw_array field_array(struct fw_arena *arena, const struct fdtd_recorder *recorder, int patch,
                                   int part) {
  struct fw_array array = fdtd_patch_array(arena, recorder, patch, true);
  struct fdtd_window *window = array.context;
  if (window->memory)
    window->memory = fdtd_reals_after(recorder->engine->grid, window->memory, part * window->stride[2]);
  array.axes = window->axes = 3;
  int64_t *lists[] = {array.shape, array.owned.start, array.owned.count, window->first, window->stride};
  for (int i = 0; i < FW_COUNT_OF(lists); i++)
    memcpy(lists[i], lists[i] + 3, 3 * sizeof(int64_t));
  array.path = dataset_of(arena, recorder->engine->grid, &recorder->patches[patch], part);
  array.units = "1";
  array.description =
      recorder->patches[patch].component < 3 ? "electric field" : "magnetic field, half a step earlier";
  return array;
}

static fw_status list_frames(const struct fdtd_simulation *simulation, const struct fdtd_monitor *monitor,
                             int64_t count) {
  FW_LOCAL_ARENA(arena);
  const struct fdtd_grid *grid = &simulation->grid;
  const struct fdtd_recorder *recorder = &monitor->recorder;
  struct fw_xdmf_field fields[12];
  struct fw_xdmf_frame *frames = FW_NEW(&arena, struct fw_xdmf_frame, count);
  struct fw_xdmf series = {.fields = fields, .frames = frames, .frame_count = count};
  for (int axis = 0; axis < 3; axis++) {
    series.grid.size[fdtd_user_axis(grid, axis)] = recorder->patches[0].count[axis];
    series.grid.origin[fdtd_user_axis(grid, axis)] = coordinate(grid, monitor, axis, 0);
    series.grid.spacing[axis] = grid->h;
  }
  for (int patch = 0; patch < recorder->patch_count; patch++)
    for (int part = 0; part < grid->layout.parts; part++) {
      const char *dataset = dataset_of(&arena, grid, &recorder->patches[patch], part);
      fields[series.field_count++] = (struct fw_xdmf_field){
          dataset + 1, dataset, grid->precision == FW_DOUBLE ? FW_FLOAT64 : FW_FLOAT32};
    }
  for (int64_t frame = 0; frame < count; frame++)
    frames[frame] =
        (struct fw_xdmf_frame){fdtd_frame_time(grid, monitor, frame), frame_name(&arena, monitor, frame)};
  const char *path = NULL;
  FW_TRY(fw_folder_claim(simulation->job->folder, fw_format(&arena, "%s.xmf", monitor->entry->name), &path));
  return FW_ON_RANK_0(fw_xdmf_write(path, &series));
}

static fw_status write_frame(const struct fdtd_simulation *simulation, const struct fdtd_monitor *monitor,
                             int64_t frame) {
  FW_LOCAL_ARENA(arena);
  const struct fdtd_grid *grid = &simulation->grid;
  struct fw_contents contents = {.arena = &arena};
  const char *path = NULL, *scales[3];
  FW_TRY(fdtd_take_sample(&monitor->recorder, simulation->engine.current, 0));
  fw_add_number(&contents, "/", "time", fdtd_frame_time(grid, monitor, frame));
  fdtd_add_coordinates(&contents, grid, monitor, "", scales);
  for (int patch = 0; patch < monitor->recorder.patch_count; patch++)
    for (int part = 0; part < grid->layout.parts; part++) {
      struct fw_array array = field_array(&arena, &monitor->recorder, patch, part);
      memcpy(array.scales, scales, sizeof scales);
      fw_add_array(&contents, array);
    }
  FW_TRY(fw_folder_claim(simulation->job->folder, frame_name(&arena, monitor, frame), &path));
  FW_TRY(fw_save_arrays(path, &contents));
  // Listing them all after each would take time as the square of their number.
  const bool is_listed = frame < 100 || (frame & (frame + 1)) == 0;
  return is_listed ? list_frames(simulation, monitor, frame + 1) : FW_OK;
}

fw_status fdtd_write_frames(const struct fdtd_simulation *simulation, int64_t passes) {
  EACH_FRAME_MONITOR (monitor, &simulation->monitors) {
    if (!simulation->job->folder || passes % monitor->recorder.interval != 0)
      continue;
    const enum fw_phase phase = fw_enter_phase(FW_OUTPUT);
    FW_TRY(write_frame(simulation, monitor, passes / monitor->recorder.interval - 1));
    fw_enter_phase(phase);
  }
  return FW_OK;
}

fw_status fdtd_list_frames(const struct fdtd_simulation *simulation) {
  EACH_FRAME_MONITOR (monitor, &simulation->monitors) {
    const int64_t count = fdtd_frame_count(monitor, simulation->course.steps[0]);
    if (count > 0)
      FW_TRY(list_frames(simulation, monitor, count));
  }
  return FW_OK;
}
