#include "fdtd/voxels.h"

#include "core/checksum.h"
#include "core/log.h"
#include "core/ranks.h"

#include <math.h>

enum { PIECE_VALUES = 1 << 24 };

// A dataset with as many axes as the cell leaves the flat ones out; any other ends with x.
static void map_axes(const struct fdtd_grid *grid, int axes, const int64_t *shape,
                     struct fdtd_voxels *voxels) {
  const bool skips_flat = axes == !grid->is_flat[0] + !grid->is_flat[1] + !grid->is_flat[2];
  int64_t stride = 1;
  for (int user_axis = 0; user_axis < 3; user_axis++) {
    const int axis = fdtd_own_axis(grid, user_axis);
    voxels->count[axis] = axes > 0 && !(skips_flat && grid->is_flat[axis]) ? shape[--axes] : 1;
    voxels->stride[axis] = stride;
    stride *= voxels->count[axis];
  }
}

static fw_status read_values(struct fw_job *job, const struct fdtd_grid *grid, struct fw_h5 *file,
                             const char *dataset, struct fdtd_voxels *voxels) {
  struct fw_box whole = {0};
  int axes = 0;
  if (!fw_h5_has(file, dataset))
    return fw_fail("%s has no dataset %s", file->path, dataset);
  FW_TRY(fw_h5_shape(file, dataset, &axes, whole.count));
  double count = 1;
  for (int axis = 0; axis < axes; axis++)
    count *= (double)whole.count[axis];
  if (axes < 1 || axes > 3 || count == 0)
    return fw_fail("%s in %s has %d axes and %.0f values; give it one to three, as [z][y][x]", dataset,
                   file->path, axes, count);
  if (count * sizeof(double) > fw_free_host_bytes() / fw_ranks_on_host())
    return fw_fail("%s in %s takes %s on each rank, which is more than is free", dataset, file->path,
                   fw_bytes_label(count * sizeof(double)).text);
  map_axes(grid, axes, whole.count, voxels);
  double *values = FW_NEW(job->arena, double, count);
  voxels->values = values;
  voxels->least = HUGE_VAL;
  voxels->most = 0;
  for (struct fw_box piece = {0}; fw_next_piece(&whole, axes, PIECE_VALUES, &piece);) {
    FW_TRY(fw_h5_read(file, dataset, FW_FLOAT64, &piece, values));
    for (const double *end = values + fw_box_size(&piece, axes); values < end; values++) {
      if (!(*values > 0 && *values <= 1e9))
        return fw_fail("value number %td of %s in %s is %g; all must be positive and finite",
                       values - voxels->values, dataset, file->path, *values);
      voxels->least = *values < voxels->least ? *values : voxels->least;
      voxels->most = *values > voxels->most ? *values : voxels->most;
    }
  }
  fw_remember_input(&job->inputs, file->path,
                    fw_checksum(voxels->values, sizeof(double), 0, (int64_t)count) +
                        fw_checksum(voxels->count, sizeof(int64_t), 0, 3));
  return FW_OK;
}

static fw_status read_file(struct fw_job *job, const struct fdtd_grid *grid, const struct fw_node *object,
                           const char *name, struct fdtd_voxels *voxels) {
  struct fw_h5 file;
  FW_TRY(fw_h5_open(&file, fw_text(object, "file")));
  FW_TRY(read_values(job, grid, &file, fw_text(object, name), voxels));
  return fw_h5_close(&file);
}

fw_status fdtd_read_voxels(struct fw_job *job, const struct fdtd_grid *grid, const struct fw_node *object,
                           const char *name, struct fdtd_voxels *voxels) {
  *voxels = (struct fdtd_voxels){.least = 1, .most = 1};
  if (fw_find(object, name) && fw_agree(read_file(job, grid, object, name, voxels)) != FW_OK)
    return fw_refuse("%s: %s", fw_place(object, name), fw_message());
  return FW_OK;
}

// The cube's extent along an axis, in voxels.
struct span {
  double low, high;
  int64_t first, last;
};

static struct span span_of(int64_t count, double reach, double offset, double half_side) {
  if (count == 1)
    return (struct span){0, 1, 0, 0};
  const double scale = (double)count / (2 * reach), thin = 1e-9, end = (double)count;
  const double middle = reach > 0 ? (offset + reach) * scale : end / 2,
               half = reach > 0 ? half_side * scale : 0;
  const double low = fmin(fmax(middle - half, 0), end - 4 * thin * end);
  const double high = fmin(fmax(middle + half, low + 4 * thin * end), end);
  return (struct span){low, high, (int64_t)(low + thin), (int64_t)(high - thin)};
}

struct fdtd_voxel_mean fdtd_mean_of_voxels(const struct fdtd_voxels *voxels, const struct fdtd_shape *box,
                                           const struct fdtd_cuboid *cube) {
  if (!voxels->values)
    return (struct fdtd_voxel_mean){1, 1};
  struct span spans[3];
  for (int axis = 0; axis < 3; axis++)
    spans[axis] = span_of(voxels->count[axis], box->reach[axis], cube->center[axis] - box->center[axis],
                          cube->reach[axis]);
  struct fdtd_voxel_mean sums = {0};
  double total = 0, first_value = 0;
  bool is_uniform = true;
  int64_t at[3];
  for (at[2] = spans[2].first; at[2] <= spans[2].last; at[2]++)
    for (at[1] = spans[1].first; at[1] <= spans[1].last; at[1]++)
      for (at[0] = spans[0].first; at[0] <= spans[0].last; at[0]++) {
        double weight = 1, arm[3];
        int64_t index = 0;
        for (int axis = 0; axis < 3; axis++) {
          const struct span *span = &spans[axis];
          const double low = at[axis] == span->first ? span->low : (double)at[axis];
          const double high = at[axis] == span->last ? span->high : (double)at[axis] + 1;
          weight *= high - low;
          arm[axis] = (low - span->low + high - span->high) / (span->high - span->low);
          index += at[axis] * voxels->stride[axis];
        }
        const double value = voxels->values[index];
        first_value = total > 0 ? first_value : value;
        is_uniform &= value == first_value;
        total += weight;
        sums.mean += weight * value;
        sums.inverse += weight / value;
        for (int axis = 0; axis < 3; axis++)
          sums.slope[axis] += 4 * weight * arm[axis] * (value - first_value);
      }
  if (is_uniform)
    return (struct fdtd_voxel_mean){first_value, 1 / first_value};
  return (struct fdtd_voxel_mean){sums.mean / total,
                                  sums.inverse / total,
                                  {sums.slope[0] / total, sums.slope[1] / total, sums.slope[2] / total}};
}
