#include "fdtd/results.h"

#include "core/log.h"
#include "fdtd/frames.h"
#include "fdtd/geometry.h"
#include "fdtd/resonances.h"
#include "fdtd/spectra.h"

#include <string.h>

enum { MOST_RESONANCES_SAID = 12 };

// What rounding leaves in a trace, as a share of its largest value.
static const double noise[] = {[FW_SINGLE] = 2e-7, [FW_DOUBLE] = 1e-9};

static double complex *trace_of(struct fw_arena *arena, const struct fdtd_report *report, int member) {
  const struct fdtd_simulation *simulation = report->simulation;
  int64_t first_row = 0;
  for (int earlier = 0; earlier < member; earlier++)
    first_row += 2 * fdtd_passes_of(simulation->course.steps[earlier]);
  return fdtd_copy_trace(arena, &simulation->traces, report->monitor->column, first_row,
                         simulation->course.steps[member]);
}

static void report_probe(const struct fdtd_report *report) {
  const struct fdtd_grid *grid = &report->simulation->grid;
  const int64_t *steps = report->simulation->course.steps, parts = grid->layout.parts;
  int64_t count = 0;
  for (int member = 0; member < grid->members; member++)
    count = fw_max(count, steps[member]);
  double *times = FW_NEW(report->results->arena, double, count);
  for (int64_t step = 0; step < count; step++)
    times[step] = ((double)step + (report->monitor->component < 3 ? 1 : 0.5)) * grid->dt;
  const struct fdtd_axis time =
      fdtd_add_axis(report, "time", "a/c", "the field's own time after each step", times, count);
  double *values =
      fdtd_add_result(report, "value", "1", fdtd_component_name(grid, report->monitor->component),
                      parts == 2 ? FW_COMPLEX128 : FW_FLOAT64, 1, &time);
  for (int member = 0; member < grid->members; member++) {
    FW_LOCAL_ARENA(arena);
    const double complex *trace = trace_of(&arena, report, member);
    for (int64_t step = 0; step < steps[member]; step++)
      memcpy(values + (member * count + step) * parts, &trace[step], (size_t)parts * sizeof *values);
  }
}

static fw_status fit_member(struct fw_arena *arena, const struct fdtd_report *report, int member,
                            struct fdtd_resonance **found, int64_t *count) {
  FW_LOCAL_ARENA(own);
  const struct fdtd_simulation *simulation = report->simulation;
  const struct fdtd_monitor *monitor = report->monitor;
  const double dt = simulation->grid.dt;
  const int64_t steps = simulation->course.steps[member],
                first = (int64_t)fmin(ceil(simulation->sources.end / dt), (double)steps);
  const struct fdtd_fit fit = {trace_of(&own, report, member) + first,
                               steps - first,
                               dt,
                               fw_number(monitor->entry, "band.0"),
                               fw_number(monitor->entry, "band.1"),
                               noise[simulation->grid.precision]};
  if (fit.count < FDTD_FEWEST_FIT_SAMPLES)
    fw_warn("%s: the fit needs the fields after the sources end, until time %.4g at the very least",
            monitor->name, simulation->sources.end + FDTD_FEWEST_FIT_SAMPLES * dt);
  return fdtd_find_resonances(arena, &fit, found, count);
}

static fw_status report_resonances(const struct fdtd_report *report) {
  FW_LOCAL_ARENA(arena);
  const struct fdtd_grid *grid = &report->simulation->grid;
  struct fdtd_resonance **found = FW_NEW(&arena, struct fdtd_resonance *, grid->members);
  int64_t *counts = FW_NEW(&arena, int64_t, grid->members);
  struct fdtd_axis axis = {0};
  for (int member = 0; member < grid->members; member++) {
    FW_TRY(fit_member(&arena, report, member, &found[member], &counts[member]));
    axis.count = fw_max(axis.count, counts[member]);
  }
  double *frequency = fdtd_add_result(report, "frequency", "c/a", "of each resonance", FW_FLOAT64, 1, &axis);
  double *q = fdtd_add_result(report, "q", "1", "quality factor; infinite where no decay shows", FW_FLOAT64,
                              1, &axis);
  double *amplitude =
      fdtd_add_result(report, "amplitude", "1", "at the probe when the sources end", FW_FLOAT64, 1, &axis);
  const char *name = report->monitor->entry->name;
  fw_say("%s: %s%ld resonances", name, grid->is_sweep ? "up to " : "", axis.count);
  for (int member = 0; member < grid->members; member++)
    for (int64_t i = 0, at = member * axis.count; i < counts[member]; i++, at++) {
      const double complex value = found[member][i].frequency;
      frequency[at] = creal(value);
      q[at] = cimag(value) < 0 ? creal(value) / (-2 * cimag(value)) : HUGE_VAL;
      amplitude[at] = found[member][i].amplitude * (grid->layout.parts == 1 ? 2 : 1);
      if (!grid->is_sweep && i < MOST_RESONANCES_SAID)
        fw_say("  frequency %.8g, Q %.5g, amplitude %.3g", frequency[at], q[at], amplitude[at]);
    }
  return FW_OK;
}

static void report_frames(const struct fdtd_report *report) {
  const struct fdtd_grid *grid = &report->simulation->grid;
  const int64_t count = fdtd_frame_count(report->monitor, report->simulation->course.steps[0]);
  double *times = FW_NEW(report->results->arena, double, count);
  for (int64_t frame = 0; frame < count; frame++)
    times[frame] = fdtd_frame_time(grid, report->monitor, frame);
  fdtd_add_axis(report, "time", "a/c", "of each frame in snapshots/", times, count);
  fdtd_add_coordinates(report->results, grid, report->monitor, report->monitor->path, (const char *[3]){0});
  fw_say("%s: %ld frames in snapshots/", report->monitor->entry->name, count);
}

static void describe_course(const struct fdtd_simulation *simulation, struct fw_contents *results) {
  const struct fdtd_grid *grid = &simulation->grid;
  fw_add_number(results, "/grid", "h", grid->h);
  fw_add_number(results, "/grid", "dt", grid->dt);
  int64_t cells[3];
  double(*vectors)[3] = fw_allocate(results->arena, (size_t)grid->members, sizeof *vectors);
  for (int axis = 0; axis < 3; axis++) {
    cells[fdtd_user_axis(grid, axis)] = grid->cells[axis];
    for (int member = 0; member < grid->members; member++)
      vectors[member][fdtd_user_axis(grid, axis)] = grid->sweep[member][axis];
  }
  fw_add_attribute(results, (struct fw_attribute){"/grid", "cells", FW_INT64, 3, cells});
  fw_add_array(results, (struct fw_array){"/grid/steps",
                                          "1",
                                          "time steps taken",
                                          FW_INT64,
                                          grid->is_sweep,
                                          {grid->members},
                                          .data = simulation->course.steps});
  if (grid->is_sweep)
    fw_add_array(results, (struct fw_array){"/grid/bloch",
                                            "1/a",
                                            "the vectors of the sweep",
                                            FW_FLOAT64,
                                            2,
                                            {grid->members, 3},
                                            .data = vectors});
}

fw_status fdtd_describe_results(struct fdtd_simulation *simulation, struct fw_contents *results) {
  // The driver has listed the traces last. They are state, and reach the results through their monitors.
  results->array_count -= simulation->traces.series != NULL;
  describe_course(simulation, results);
  fdtd_describe_geometry(simulation, results);
  for (int i = 0; !simulation->is_geometry_only && i < simulation->monitors.count; i++) {
    const struct fdtd_report report = {simulation, &simulation->monitors.list[i], results};
    if (report.monitor->kind == FDTD_PROBE)
      report_probe(&report);
    else if (report.monitor->kind == FDTD_FRAMES)
      report_frames(&report);
    else
      FW_TRY(report.monitor->kind == FDTD_RESONANCES ? report_resonances(&report)
                                                     : fdtd_report_spectra(&report));
  }
  return FW_OK;
}
