#include "driver/series.h"

#include "driver/solver.h"

#include <string.h>

struct fw_series *fw_series_create(struct fw_job *job, struct fw_array array) {
  struct fw_series **last = &job->series;
  while (*last)
    last = &(*last)->next;
  *last = FW_NEW(job->arena, struct fw_series, 1);
  **last = (struct fw_series){.arena = job->arena, .array = array};
  (*last)->array.may_be_infinite = true;
  return *last;
}

void fw_series_append(struct fw_series *series, const void *row) {
  struct fw_array *array = &series->array;
  size_t row_bytes = fw_element_bytes(array->element);
  for (int axis = 1; axis < array->axes; axis++)
    row_bytes *= (size_t)array->shape[axis];
  array->data = fw_grow(series->arena, array->data, array->shape[0], row_bytes);
  if (row)
    memcpy((char *)array->data + (size_t)array->shape[0] * row_bytes, row, row_bytes);
  array->shape[0]++;
}

void fw_series_describe(const struct fw_series *first, struct fw_contents *contents) {
  for (const struct fw_series *series = first; series; series = series->next)
    fw_add_array(contents, series->array);
}

fw_status fw_series_resize_to(struct fw_series *first, struct fw_h5 *checkpoint) {
  for (struct fw_series *series = first; series; series = series->next) {
    int axes = 0;
    int64_t shape[FW_MOST_AXES];
    FW_TRY(fw_h5_shape(checkpoint, series->array.path, &axes, shape));
    while (series->array.shape[0] < shape[0])
      fw_series_append(series, NULL);
  }
  return FW_OK;
}
