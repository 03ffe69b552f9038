#include "driver/band_files.h"

#include "core/checksum.h"
#include "core/counts.h"
#include "core/ranks.h"
#include "core/slab.h"
#include "driver/folder.h"
#include "driver/solver.h"
#include "io/files.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>

#define UNDO "results.undo"

enum { READ_BYTES = 8 << 20 };

typedef fw_status fits_action(struct fw_job *job, struct fw_layer *layer, const char *path, const char *part);

static fw_status for_each_fits_file(struct fw_job *job, fits_action *action) {
  for (struct fw_sheet *sheet = job->bands.sheets; sheet; sheet = sheet->next)
    for (struct fw_layer *layer = sheet->layers; layer < sheet->layers + sheet->layer_count; layer++) {
      if (!layer->fits_name)
        continue;
      const char *path = fw_folder_file(job->folder, layer->fits_name);
      FW_TRY(action(job, layer, path, fw_part_path(job->arena, path)));
    }
  return FW_OK;
}

static fw_status refuse_stranger(struct fw_job *job, struct fw_layer *layer, const char *path,
                                 const char *part) {
  return fw_folder_refuse_stranger(job->folder, layer->fits_name);
}

fw_status fw_band_files_refuse_strangers(struct fw_job *job) {
  if (job->bands.sheets)
    FW_TRY(fw_folder_refuse_stranger(job->folder, UNDO));
  return for_each_fits_file(job, refuse_stranger);
}

static fw_status create_fits(struct fw_job *job, struct fw_layer *layer, const char *path, const char *part) {
  FW_TRY(fw_folder_claim(job->folder, layer->fits_name, &path));
  return FW_ON_RANK_0(fw_fits_create(part, &layer->fits));
}

static void append_axis(struct fw_array *array, int64_t length, const char *scale) {
  array->shape[array->axes] = length;
  array->scales[array->axes++] = scale;
}

static struct fw_array describe_layer(const struct fw_sheet *sheet, const struct fw_layer *layer) {
  struct fw_array array = {layer->path, layer->units, layer->description, layer->element,
                           .holding = FW_STREAMED};
  int64_t rows = sheet->rows;
  for (int axis = 0; axis < sheet->leading_axis_count; axis++) {
    append_axis(&array, sheet->leading_axes[axis].shape[0], sheet->leading_axes[axis].path);
    rows /= sheet->leading_axes[axis].shape[0];
  }
  if (!sheet->lacks_row_axis)
    append_axis(&array, rows, sheet->row_axis.path);
  if (sheet->columns)
    append_axis(&array, sheet->columns, sheet->column_axis.path);
  return array;
}

// Sheets may share an axis.
static void add_axis(struct fw_contents *contents, const struct fw_array *axis) {
  bool is_new = axis->path;
  for (int64_t i = 0; is_new && i < contents->array_count; i++)
    is_new = strcmp(contents->arrays[i].path, axis->path) != 0;
  if (is_new)
    fw_add_array(contents, *axis);
}

static void describe_sheet(const struct fw_sheet *sheet, struct fw_contents *contents) {
  add_axis(contents, &sheet->column_axis);
  add_axis(contents, &sheet->row_axis);
  for (int axis = 0; axis < sheet->leading_axis_count; axis++)
    add_axis(contents, &sheet->leading_axes[axis]);
  for (const struct fw_layer *layer = sheet->layers; layer < sheet->layers + sheet->layer_count; layer++)
    if (layer->path)
      fw_add_array(contents, describe_layer(sheet, layer));
}

static const char *results_part(const struct fw_job *job) {
  return fw_part_path(job->arena, fw_folder_file(job->folder, FW_RESULTS));
}

static struct fw_contents describe_sheets(const struct fw_job *job) {
  struct fw_contents contents = {.arena = job->arena};
  for (const struct fw_sheet *sheet = job->bands.sheets; sheet; sheet = sheet->next)
    describe_sheet(sheet, &contents);
  return contents;
}

double fw_band_files_largest_bytes(const struct fw_job *job) {
  const struct fw_contents contents = describe_sheets(job);
  double bytes = fw_contents_bytes(&contents);
  for (const struct fw_sheet *sheet = job->bands.sheets; sheet; sheet = sheet->next)
    for (int layer = 0; layer < sheet->layer_count; layer++)
      if (sheet->layers[layer].fits_name)
        bytes = fmax(bytes, 4 * (double)sheet->rows * (double)sheet->columns);
  return bytes;
}

fw_status fw_band_files_create(struct fw_job *job) {
  const struct fw_contents contents = describe_sheets(job);
  FW_TRY(fw_h5_create(results_part(job), &contents));
  return for_each_fits_file(job, create_fits);
}

// A run that was killed while it named its files has named some.
static fw_status unpublish(const char *path, const char *part) {
  return fw_file_bytes(part) < 0 && fw_file_bytes(path) >= 0 ? fw_rename_durably(path, part) : FW_OK;
}

static fw_status open_fits(struct fw_job *job, struct fw_layer *layer, const char *path, const char *part) {
  FW_TRY(FW_ON_RANK_0(unpublish(path, part)));
  return fw_agree(fw_fits_open(job->arena, part, &layer->fits, &layer->fits_file));
}

fw_status fw_band_files_open(struct fw_job *job) {
  struct fw_bands *bands = &job->bands;
  if (!bands->sheets)
    return FW_OK;
  const char *part = results_part(job);
  FW_TRY(fw_agree(fw_open_file(job->arena, part, O_RDONLY, &bands->writeback_descriptor)));
  FW_TRY(fw_h5_open_together(&bands->file, part));
  return for_each_fits_file(job, open_fits);
}

// The largest box that starts at element `first`, in file order, and holds at most `most` elements.
static struct fw_box box_from(const struct fw_array *array, int64_t first, int64_t most) {
  struct fw_box box = {0};
  for (int axis = array->axes - 1; axis >= 0; axis--) {
    const int64_t length = array->shape[axis];
    box.start[axis] = first % length;
    box.count[axis] = fw_max(1, fw_min(most, length - box.start[axis]));
    first /= length;
    most = box.count[axis] == length ? most / length : 0;
  }
  return box;
}

// Reads the rows into `to`, or writes them from `from`, and adds their checksum.
static fw_status move_rows(struct fw_h5 *file, const struct fw_sheet *sheet, const struct fw_layer *layer,
                           struct fw_slab rows, const char *from, char *to, uint64_t *checksum) {
  const struct fw_array array = describe_layer(sheet, layer);
  const int64_t columns = fw_max(sheet->columns, 1), count = rows.count * columns;
  const size_t element_bytes = fw_element_bytes(layer->element);
  for (int64_t done = 0; done < count;) {
    const struct fw_box box = box_from(&array, rows.first * columns + done, count - done);
    const size_t at = (size_t)done * element_bytes;
    FW_TRY(to ? fw_h5_read(file, array.path, array.element, &box, to + at)
              : fw_h5_write(file, array.path, array.element, &box, from + at));
    done += fw_box_size(&box, array.axes);
  }
  *checksum += fw_row_checksum(to ? to : from, (size_t)columns * element_bytes,
                               (layer - sheet->layers) * sheet->rows + rows.first, rows.count);
  return FW_OK;
}

// This rank's share of the checksum of the rows that are done.
static fw_status read_back(struct fw_h5 *file, const struct fw_sheet *sheet, const struct fw_layer *layer,
                           uint64_t *checksum) {
  FW_LOCAL_ARENA(arena);
  const int64_t row_bytes = fw_max(sheet->columns, 1) * (int64_t)fw_element_bytes(layer->element);
  const int64_t most_rows = fw_divide_up(READ_BYTES, row_bytes);
  const struct fw_slab mine = fw_slab_of(sheet->rows_settled, 1, fw_rank(), fw_ranks());
  if (layer->fits_name)
    FW_TRY(fw_fits_checksum_rows(&layer->fits_file, mine, checksum));
  if (!layer->path)
    return FW_OK;
  char *values = FW_NEW(&arena, char, most_rows *row_bytes);
  for (int64_t row = 0; row < mine.count; row += most_rows)
    FW_TRY(move_rows(file, sheet, layer,
                     (struct fw_slab){mine.first + row, fw_min(most_rows, mine.count - row)}, NULL, values,
                     checksum));
  return FW_OK;
}

fw_status fw_band_files_verify(struct fw_bands *bands) {
  for (const struct fw_sheet *sheet = bands->sheets; sheet; sheet = sheet->next) {
    uint64_t found = 0;
    for (const struct fw_layer *layer = sheet->layers; layer < sheet->layers + sheet->layer_count; layer++)
      FW_TRY(fw_agree(read_back(&bands->file, sheet, layer, &found)));
    FW_TRY(fw_wrapping_sum_over_ranks(&found));
    if (found != sheet->checksum_settled)
      return fw_fail("the finished rows in %s%s fail their checksum", bands->file.path,
                     sheet->layers[0].fits_name ? " or in the FITS files beside it" : "");
  }
  return FW_OK;
}

static void start_writeback(struct fw_bands *bands, const struct fw_sheet *sheet) {
  fw_start_writeback(bands->writeback_descriptor);
  for (const struct fw_layer *layer = sheet->layers; layer < sheet->layers + sheet->layer_count; layer++)
    if (layer->fits_name)
      fw_start_writeback(layer->fits_file.descriptor);
  bands->unsent_bytes = 0;
}

fw_status fw_band_files_write(struct fw_bands *bands, struct fw_sheet *sheet, int layer, int64_t first_row,
                              int64_t rows, const void *values) {
  const struct fw_layer *target = &sheet->layers[layer];
  if (target->path)
    FW_TRY(move_rows(&bands->file, sheet, target, (struct fw_slab){first_row, rows}, values, NULL,
                     &sheet->own_checksum));
  if (target->fits_name)
    FW_TRY(fw_fits_write_rows(&target->fits_file, (struct fw_slab){first_row, rows}, values, target->element,
                              &sheet->own_checksum));
  bands->unsent_bytes += (size_t)(rows * fw_max(sheet->columns, 1)) * fw_element_bytes(target->element);
  if (bands->unsent_bytes >= FW_WRITEBACK_BYTES)
    start_writeback(bands, sheet);
  return FW_OK;
}

fw_status fw_band_files_sync(struct fw_bands *bands) {
  for (const struct fw_sheet *sheet = bands->sheets; sheet; sheet = sheet->next)
    for (const struct fw_layer *layer = sheet->layers; layer < sheet->layers + sheet->layer_count; layer++)
      if (layer->fits_name)
        FW_TRY(fw_sync_file(layer->fits_file.descriptor, layer->fits_file.path));
  FW_TRY(fw_h5_flush(&bands->file));
  return fw_barrier();
}

fw_status fw_band_files_close(struct fw_bands *bands) {
  return bands->sheets ? fw_h5_close(&bands->file) : FW_OK;
}

static fw_status save_undo(struct fw_job *job, const char *undo_path) {
  const struct fw_contents contents = describe_sheets(job);
  struct fw_extent *maps = NULL;
  int64_t count = 0;
  struct fw_h5 file;
  FW_TRY(fw_h5_open(&file, results_part(job)));
  for (const struct fw_array *array = contents.arrays; array < contents.arrays + contents.array_count;
       array++)
    if (array->holding == FW_STREAMED)
      FW_TRY(fw_h5_extent(&file, array->path, FW_APPEND(job->arena, maps, count)));
  FW_TRY(fw_h5_close(&file));
  return fw_save_undo(file.path, undo_path, maps, count);
}

fw_status fw_band_files_protect(struct fw_job *job) {
  const char *path = NULL;
  if (!job->bands.sheets)
    return FW_OK;
  FW_TRY(fw_folder_claim(job->folder, UNDO, &path));
  return FW_ON_RANK_0(save_undo(job, path));
}

fw_status fw_band_files_recover(struct fw_job *job) {
  const char *path = fw_folder_file(job->folder, UNDO);
  return FW_ON_RANK_0(job->bands.sheets && fw_file_bytes(path) >= 0 ? fw_undo(results_part(job), path)
                                                                    : FW_OK);
}

fw_status fw_band_files_unprotect(struct fw_job *job) {
  return fw_folder_remove(job->folder, UNDO);
}

static fw_status publish_fits(struct fw_job *job, struct fw_layer *layer, const char *path,
                              const char *part) {
  return FW_ON_RANK_0(fw_rename_durably(part, path));
}

fw_status fw_band_files_publish(struct fw_job *job) {
  return for_each_fits_file(job, publish_fits);
}
