// Adds one monitor's datasets to the results.
#pragma once

#include "fdtd/simulation.h"

struct fdtd_report {
  struct fdtd_simulation *simulation;
  struct fdtd_monitor *monitor;
  struct fw_contents *results;
};

// An axis of a dataset. `path` is that of its coordinates, or NULL.
struct fdtd_axis {
  int64_t count;
  const char *path;
};

// Coordinates, which are the same for all members of a sweep.
struct fdtd_axis fdtd_add_axis(const struct fdtd_report *report, const char *name, const char *units,
                               const char *description, const double *values, int64_t count);

// Gives an array its place in the monitor's group and its axes, after a leading one in a sweep.
void fdtd_shape_result(const struct fdtd_report *report, struct fw_array *array, int axis_count,
                       const struct fdtd_axis *axes);

// Adds an array of doubles or complex doubles, and returns its values, all NaN, to be filled as
// [member][...].
void *fdtd_add_result(const struct fdtd_report *report, const char *name, const char *units,
                      const char *description, enum fw_element element, int axis_count,
                      const struct fdtd_axis *axes);
