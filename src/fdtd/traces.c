#include "fdtd/traces.h"

#include "core/ranks.h"

#include <stdlib.h>

// One of the points that a probe interpolates between.
struct fdtd_corner {
  int column, component;
  int index[3]; // may lie beyond a wall
  double weight;
  int tap; // on this rank, or -1
};

static double complex factor_of(const struct fdtd_grid *grid, const struct fdtd_corner *corner, int member,
                                int inside[3]) {
  double complex factor = corner->weight;
  for (int axis = 0; axis < 3; axis++) {
    const struct fdtd_image image =
        fdtd_resolve(grid, member, axis, corner->index[axis], fdtd_is_half(corner->component, axis));
    inside[axis] = image.index;
    factor *= image.factor;
  }
  return factor;
}

static struct fdtd_corner corner_of(const struct fdtd_grid *grid, const struct fdtd_monitor *monitor,
                                    int number) {
  struct fdtd_corner corner = {monitor->column, monitor->component, .weight = 1, .tap = -1};
  for (int axis = 0; axis < 3; axis++) {
    const double at = grid->layout.is_flat[axis]
                          ? 0
                          : monitor->region.low[axis] - 0.5 * fdtd_is_half(monitor->component, axis);
    corner.index[axis] = (int)floor(at) + (number >> axis & 1);
    corner.weight *= 1 - fabs(at - corner.index[axis]);
  }
  return corner;
}

struct tapped_corner {
  struct fdtd_tap tap;
  int64_t corner;
};

static int by_row(const void *first, const void *second) {
  const struct fdtd_tap *a = first, *b = second;
  return a->z != b->z ? a->z - b->z : a->y - b->y;
}

static fw_status upload_taps(struct fw_job *job, struct tapped_corner *tapped, struct fdtd_traces *traces,
                             struct fdtd_list *list) {
  struct fdtd_tap *taps = FW_NEW(job->arena, struct fdtd_tap, list->count);
  if (tapped)
    qsort(tapped, (size_t)list->count, sizeof *tapped, by_row);
  for (int i = 0; tapped && i < list->count; i++) {
    taps[i] = tapped[i].tap;
    traces->corners[tapped[i].corner].tap = i;
  }
  return fw_device_upload(&job->device, &list->entries, taps, (size_t)list->count * sizeof *taps);
}

fw_status fdtd_create_traces(struct fw_job *job, const struct fdtd_monitors *monitors,
                             struct fdtd_stepper *stepper, struct fdtd_traces *traces) {
  const struct fdtd_grid *grid = stepper->engine->grid;
  *traces = (struct fdtd_traces){monitors};
  if (monitors->columns == 0)
    return FW_OK;
  traces->series = fw_series_create(job, (struct fw_array){"/traces",
                                                           "1",
                                                           "the field at each probe after each step",
                                                           FW_COMPLEX128,
                                                           2,
                                                           {0, monitors->columns}});
  struct tapped_corner *taps = NULL;
  for (const struct fdtd_monitor *monitor = monitors->list; monitor < monitors->list + monitors->count;
       monitor++)
    for (int number = 0; monitor->kind <= FDTD_RESONANCES && number < 8; number++) {
      struct fdtd_corner corner = corner_of(grid, monitor, number);
      int at[3];
      if (factor_of(grid, &corner, 0, at) == 0)
        continue;
      if (at[2] >= grid->slab.first && at[2] < grid->slab.first + grid->slab.count) {
        *FW_APPEND(job->arena, taps, stepper->taps.count) = (struct tapped_corner){
            {corner.component, at[0] - grid->origin[0], at[1] - grid->origin[1], at[2] - grid->origin[2]},
            traces->corner_count};
      }
      *FW_APPEND(job->arena, traces->corners, traces->corner_count) = corner;
    }
  FW_TRY(upload_taps(job, taps, traces, &stepper->taps));
  return fdtd_create_feed(stepper->engine, 2 * (int64_t)FDTD_CHUNK * stepper->taps.count * grid->layout.parts,
                          &stepper->tapped);
}

// Corners cross the ranks one by one, so that their sum has one order.
fw_status fdtd_extend_traces(const struct fdtd_traces *traces, const struct fdtd_stepper *stepper, int member,
                             int first_slot, int end_slot) {
  if (!traces->series)
    return FW_OK;
  FW_LOCAL_ARENA(arena);
  const struct fdtd_grid *grid = stepper->engine->grid;
  const int64_t steps = 2 * (int64_t)(end_slot - first_slot), parts = grid->layout.parts,
                columns = traces->monitors->columns;
  double complex *values = FW_NEW(&arena, double complex, traces->corner_count *steps);
  double complex *rows = FW_NEW(&arena, double complex, steps *columns);
  for (int i = 0; i < traces->corner_count; i++)
    for (int64_t step = 0; traces->corners[i].tap >= 0 && step < steps; step++) {
      const int64_t at = ((2 * first_slot + step) * stepper->taps.count + traces->corners[i].tap) * parts;
      values[i * steps + step] = CMPLX(fdtd_real_at(grid, stepper->tapped.host, at),
                                       parts == 2 ? fdtd_real_at(grid, stepper->tapped.host, at + 1) : 0);
    }
  FW_TRY(fw_sum_over_ranks((double *)values, (int)(2 * steps * traces->corner_count)));
  for (int i = 0; i < traces->corner_count; i++) {
    const double complex factor = factor_of(grid, &traces->corners[i], member, (int[3]){0});
    for (int64_t step = 0; step < steps; step++)
      rows[step * columns + traces->corners[i].column] += factor * values[i * steps + step];
  }
  for (int64_t step = 0; step < steps; step++)
    fw_series_append(traces->series, rows + step * columns);
  return FW_OK;
}

double complex *fdtd_copy_trace(struct fw_arena *arena, const struct fdtd_traces *traces, int column,
                                int64_t first_row, int64_t count) {
  const double complex *rows = traces->series->array.data;
  double complex *trace = FW_NEW(arena, double complex, count);
  for (int64_t i = 0; i < count; i++)
    trace[i] = rows[(first_row + i) * traces->monitors->columns + column];
  return trace;
}
