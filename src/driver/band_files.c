#include "driver/band_files.h"

#include "core/ranks.h"
#include "driver/folder.h"
#include "driver/solver.h"
#include "io/files.h"

#include <fcntl.h>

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
  return for_each_fits_file(job, refuse_stranger);
}

static fw_status create_fits(struct fw_job *job, struct fw_layer *layer, const char *path, const char *part) {
  FW_TRY(fw_folder_claim(job->folder, layer->fits_name, &path));
  return FW_ON_RANK_0(fw_fits_create(part, &layer->fits));
}

static void describe_sheet(const struct fw_sheet *sheet, struct fw_contents *contents) {
  if (sheet->column_axis.path)
    fw_add_array(contents, sheet->column_axis);
  if (sheet->row_axis.path)
    fw_add_array(contents, sheet->row_axis);
  for (const struct fw_layer *layer = sheet->layers; layer < sheet->layers + sheet->layer_count; layer++)
    if (layer->path)
      fw_add_array(contents,
                   (struct fw_array){layer->path, layer->units, layer->description, layer->element,
                                     .axes = sheet->columns ? 2 : 1, .shape = {sheet->rows, sheet->columns},
                                     .scales = {sheet->row_axis.path, sheet->column_axis.path},
                                     .holding = FW_STREAMED});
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

double fw_band_files_results_bytes(const struct fw_job *job) {
  const struct fw_contents contents = describe_sheets(job);
  return fw_contents_bytes(&contents);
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

fw_status fw_band_files_write(struct fw_bands *bands, const struct fw_sheet *sheet, int layer,
                              int64_t first_row, int64_t rows, const void *values) {
  const struct fw_layer *target = &sheet->layers[layer];
  if (target->path) {
    const struct fw_box box = {.start = {first_row}, .count = {rows, sheet->columns}};
    FW_TRY(fw_h5_write(&bands->file, target->path, target->element, &box, values));
    fw_start_writeback(bands->writeback_descriptor);
  }
  if (target->fits_name) {
    FW_TRY(
        fw_fits_write_rows(&target->fits_file, first_row, rows, values, fw_element_bytes(target->element)));
    fw_start_writeback(target->fits_file.descriptor);
  }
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

static fw_status publish_fits(struct fw_job *job, struct fw_layer *layer, const char *path,
                              const char *part) {
  return FW_ON_RANK_0(fw_rename_durably(part, path));
}

fw_status fw_band_files_publish(struct fw_job *job) {
  return for_each_fits_file(job, publish_fits);
}
