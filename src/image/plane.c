#include "image/plane.h"

#include "io/files.h"
#include "io/hdf5_survey.h"
#include "io/text.h"

#include <math.h>
#include <string.h>

struct axes {
  int count;
  int64_t lengths[FW_MOST_AXES];
  const char *names[FW_MOST_AXES];
  bool is_held[FW_MOST_AXES];
  const char *in_words;
};

static void close_file(void *file) {
  fw_h5_close(file);
}

static fw_status open_file(struct fw_arena *arena, const char *place, struct fw_h5 *file) {
  const char *path = fw_is_hdf5(place) ? place : fw_path_in(arena, place, "results.h5");
  if (!fw_is_hdf5(path))
    return fw_refuse("%s is neither an HDF5 file nor the folder of a complete run, which has a results.h5",
                     place);
  if (fw_h5_open(file, path) != FW_OK)
    return FW_BAD_INPUT;
  fw_arena_adopt(arena, file, close_file);
  return FW_OK;
}

// Without labels the last three are z, y and x, and earlier ones go by their numbers.
static void name_axes(struct fw_arena *arena, struct image_plane *plane, struct axes *axes) {
  axes->in_words = "";
  for (int axis = 0; axis < axes->count; axis++) {
    const int from_end = axes->count - 1 - axis;
    const char *name = fw_h5_axis_label(arena, &plane->file, plane->dataset, axis);
    if (!*name)
      name = from_end < 3 ? fw_format(arena, "%c", "xyz"[from_end]) : fw_format(arena, "%d", axis);
    axes->names[axis] = name;
    axes->in_words = fw_format(arena, "%s[%s: %ld]", axes->in_words, name, axes->lengths[axis]);
  }
}

static fw_status hold_axis(struct image_plane *plane, struct axes *axes, const char *slice) {
  const size_t name_length = strcspn(slice, "=");
  int axis = 0;
  while (axis < axes->count && !fw_span_is((struct fw_span){slice, name_length}, axes->names[axis]))
    axis++;
  if (axis == axes->count || !slice[name_length])
    return fw_refuse("--slice %s: give AXIS=INDEX for an axis of %s, which is %s", slice, plane->dataset,
                     axes->in_words);
  if (axes->is_held[axis])
    return fw_refuse("--slice names %s twice", axes->names[axis]);
  double index = 0;
  if (!fw_parse_number(fw_span_of(slice + name_length + 1), &index) || index != floor(index) || index < 0 ||
      index >= (double)axes->lengths[axis])
    return fw_refuse("--slice %s: the index must be a whole number from 0 to %ld", slice,
                     axes->lengths[axis] - 1);
  axes->is_held[axis] = true;
  plane->box.start[axis] = (int64_t)index;
  return FW_OK;
}

static fw_status choose_axes(struct image_plane *plane, struct axes *axes) {
  int free_axes[FW_MOST_AXES] = {0}, left = 0, count = 0;
  for (int axis = 0; axis < axes->count; axis++)
    left += !axes->is_held[axis];
  for (int axis = 0; axis < axes->count; axis++) {
    if (axes->lengths[axis] == 0)
      return fw_refuse("%s is empty: %s", plane->dataset, axes->in_words);
    plane->box.count[axis] = 1;
    if (!axes->is_held[axis] && axes->lengths[axis] == 1 && left > 2)
      left--;
    else if (!axes->is_held[axis])
      free_axes[count++] = axis;
  }
  if (count > 2)
    return fw_refuse("%s is %s, which leaves %d axes for a picture; hold one with, say, --slice %s=%ld",
                     plane->dataset, axes->in_words, count, axes->names[free_axes[0]],
                     axes->lengths[free_axes[0]] / 2);
  if (count < 2)
    return fw_refuse("%s is %s, and a picture needs two axes that no --slice holds", plane->dataset,
                     axes->count ? axes->in_words : "one number");
  plane->row_axis = free_axes[0];
  plane->column_axis = free_axes[1];
  plane->rows = axes->lengths[plane->row_axis];
  plane->columns = plane->box.count[plane->column_axis] = axes->lengths[plane->column_axis];
  return FW_OK;
}

fw_status image_open_plane(struct fw_arena *arena, const char *place, const char *dataset, const char *slices,
                           struct image_plane **plane) {
  struct image_plane *self = *plane = FW_NEW(arena, struct image_plane, 1);
  self->dataset = dataset;
  FW_TRY(open_file(arena, place, &self->file));
  const enum fw_h5_kind kind = fw_h5_kind_of(&self->file, dataset);
  if (kind == FW_H5_OTHER) {
    const char *grids = fw_h5_list_grids(arena, &self->file);
    return fw_refuse("%s has no numbers under '%s'; its datasets of two axes or more are: %s",
                     self->file.path, dataset, *grids ? grids : "none");
  }
  self->is_complex = kind == FW_H5_COMPLEX;
  struct axes axes = {0};
  FW_TRY(fw_h5_shape(&self->file, dataset, &axes.count, axes.lengths));
  name_axes(arena, self, &axes);
  char *rest = fw_format(arena, "%s", slices);
  for (const char *slice = NULL; (slice = strtok_r(rest, ", ", &rest));)
    FW_TRY(hold_axis(self, &axes, slice));
  return choose_axes(self, &axes);
}

fw_status image_read_rows(struct image_plane *plane, int64_t first, int64_t count, bool as_magnitudes,
                          double *values) {
  struct fw_box box = plane->box;
  box.start[plane->row_axis] = first;
  box.count[plane->row_axis] = count;
  const int64_t size = count * plane->columns;
  if (plane->is_complex) {
    FW_LOCAL_ARENA(arena);
    double *parts = FW_NEW(&arena, double, 2 * size);
    FW_TRY(fw_h5_read(&plane->file, plane->dataset, FW_COMPLEX128, &box, parts));
    for (int64_t i = 0; i < size; i++)
      values[i] = hypot(parts[2 * i], parts[2 * i + 1]);
    return FW_OK;
  }
  FW_TRY(fw_h5_read(&plane->file, plane->dataset, FW_FLOAT64, &box, values));
  for (int64_t i = 0; as_magnitudes && i < size; i++)
    values[i] = fabs(values[i]);
  return FW_OK;
}
