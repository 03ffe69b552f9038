#include "fdtd/report.h"

struct fdtd_axis fdtd_add_axis(const struct fdtd_report *report, const char *name, const char *units,
                               const char *description, const double *values, int64_t count) {
  const char *path = fw_format(report->results->arena, "%s/%s", report->monitor->path, name);
  fw_add_column(report->results, path, units, description, values, count);
  return (struct fdtd_axis){count, path};
}

void fdtd_shape_result(const struct fdtd_report *report, struct fw_array *array, int axis_count,
                       const struct fdtd_axis *axes) {
  array->path = fw_format(report->results->arena, "%s/%s", report->monitor->path, array->path);
  array->axes = 0;
  if (report->simulation->grid.is_sweep)
    array->shape[array->axes++] = report->simulation->grid.members;
  for (int i = 0; i < axis_count; i++) {
    array->scales[array->axes] = axes[i].path;
    array->shape[array->axes++] = axes[i].count;
  }
}

void *fdtd_add_result(const struct fdtd_report *report, const char *name, const char *units,
                      const char *description, enum fw_element element, int axis_count,
                      const struct fdtd_axis *axes) {
  struct fw_array array = {name, units, description, element};
  fdtd_shape_result(report, &array, axis_count, axes);
  const struct fw_box whole = fw_whole_box(&array);
  const int64_t count = fw_box_size(&whole, array.axes) * (element == FW_COMPLEX128 ? 2 : 1);
  double *values = array.data = FW_NEW(report->results->arena, double, count);
  for (int64_t i = 0; i < count; i++)
    values[i] = (double)NAN;
  fw_add_array(report->results, array);
  return values;
}
