// The results that are also written as text: tables as CSV, and lines as DS9 regions.
#include "core/ranks.h"
#include "driver/folder.h"
#include "io/csv.h"
#include "io/files.h"
#include "lens/regions.h"
#include "lens/solver.h"

#include <string.h>

struct table {
  struct fw_arena *arena;
  struct fw_csv_column *columns;
  int64_t column_count, rows;
};

static void add(struct table *table, const char *name, enum fw_element element, const void *values) {
  *FW_APPEND(table->arena, table->columns, table->column_count) =
      (struct fw_csv_column){name, element, values};
}

static void add_group(struct table *table, const struct fw_contents *results, const char *group) {
  for (const struct fw_array *array = results->arrays; array < results->arrays + results->array_count;
       array++)
    if (strcmp(fw_folder_of(table->arena, array->path), group) == 0) {
      add(table, fw_name_of(array->path), array->element, array->data);
      table->rows = array->shape[0];
    }
}

// A sheet's values are only in the results file. /samples/points/kappa/p50 becomes kappa_p50.
static fw_status add_streamed(struct table *table, struct fw_h5 *file, const struct fw_layer *layer) {
  double *values = FW_NEW(table->arena, double, table->rows);
  const char *group = fw_name_of(fw_folder_of(table->arena, layer->path)), *name = fw_name_of(layer->path);
  add(table, strcmp(group, "points") == 0 ? name : fw_format(table->arena, "%s_%s", group, name), FW_FLOAT64,
      values);
  return fw_h5_read(file, layer->path, FW_FLOAT64, &(struct fw_box){.count = {table->rows}}, values);
}

static const char *results_part(struct fw_arena *arena, const struct lens *self) {
  return fw_part_path(arena, fw_folder_file(self->job->folder, FW_RESULTS));
}

static fw_status add_point_sheets(struct table *table, const struct lens *self) {
  struct fw_h5 file;
  FW_TRY(fw_h5_open(&file, results_part(table->arena, self)));
  for (const struct fw_sheet *sheet = self->job->bands.sheets; sheet; sheet = sheet->next)
    for (const struct fw_layer *layer = sheet->layers;
         !sheet->columns && layer < sheet->layers + sheet->layer_count; layer++)
      if (sheet->context == self->points || strstr(layer->path, "/abs_mu/") || strstr(layer->path, "/kappa/"))
        FW_TRY(add_streamed(table, &file, layer));
  return fw_h5_close(&file);
}

static void add_source_ids(struct table *table, const struct lens_sources *sources) {
  const int64_t *source = sources->images[LENS_IMAGE_SOURCE]->array.data;
  const char **ids = FW_NEW(table->arena, const char *, table->rows);
  for (int64_t row = 0; row < table->rows; row++)
    ids[row] = sources->catalog.ids[source[row]];
  add(table, "id", FW_STRING, ids);
}

// For a table with x and y that has no place on the sky yet.
static void add_sky(struct table *table, const struct lens_reference *reference) {
  const double *x = NULL, *y = NULL;
  for (const struct fw_csv_column *column = table->columns; column < table->columns + table->column_count;
       column++) {
    x = strcmp(column->name, "x") == 0 ? column->values : x;
    y = strcmp(column->name, "y") == 0 ? column->values : y;
    if (strcmp(column->name, "ra") == 0)
      return;
  }
  double *ra = FW_NEW(table->arena, double, table->rows), *dec = FW_NEW(table->arena, double, table->rows);
#pragma omp parallel for if (table->rows > 1000)
  for (int64_t row = 0; row < (x && y ? table->rows : 0); row++)
    lens_frame_to_sky(reference, x[row], y[row], &ra[row], &dec[row]);
  add(table, "ra", FW_FLOAT64, ra);
  add(table, "dec", FW_FLOAT64, dec);
}

// NAME.csv holds the group /NAME.
static struct table gather_table(struct fw_arena *arena, const struct lens *self,
                                 const struct fw_contents *results, const char *name) {
  struct table table = {arena};
  add_group(&table, results, fw_format(arena, "/%.*s", (int)strcspn(name, "."), name));
  if (strcmp(name, "images.csv") == 0 && self->sources->catalog.ids)
    add_source_ids(&table, self->sources);
  if (self->model.setting.reference.is_set)
    add_sky(&table, &self->model.setting.reference);
  return table;
}

static fw_status write_table(const char *path, struct table table, struct fw_chore meanwhile) {
  return fw_write_csv(path, &(struct fw_csv_table){table.columns, (int)table.column_count, table.rows},
                      meanwhile);
}

struct addition {
  const char *path;
  struct fw_contents contents;
};

static fw_status add_to_results(void *context) {
  const struct addition *addition = context;
  // The ids last, so that the disk takes the numbers meanwhile.
  for (int64_t i = addition->contents.array_count - 1; i >= 0; i--)
    FW_TRY(fw_h5_extend_alone(
        addition->path, &(struct fw_contents){.arrays = addition->contents.arrays + i, .array_count = 1}));
  return FW_OK;
}

// HDF5 takes as long to store a catalog's ids as all threads take to print the table, so the two go together.
static fw_status write_points(const struct lens *self, const char *name, const char *path) {
  FW_LOCAL_ARENA(arena);
  struct addition catalog = {results_part(&arena, self), {.arena = &arena}};
  lens_catalog_describe(&self->points->catalog, "/points", &catalog.contents);
  struct table table = gather_table(&arena, self, &catalog.contents, name);
  FW_TRY(add_point_sheets(&table, self));
  return write_table(path, table, (struct fw_chore){add_to_results, &catalog});
}

static fw_status write_file(const struct lens *self, const struct fw_contents *results, const char *name,
                            const char *path) {
  FW_LOCAL_ARENA(arena);
  if (strcmp(name, "points.csv") == 0)
    return write_points(self, name, path);
  if (strstr(name, ".csv"))
    return write_table(path, gather_table(&arena, self, results, name), (struct fw_chore){0});
  return lens_write_regions(path, &self->lines, &self->model.setting.reference,
                            strcmp(name, "caustics.reg") == 0);
}

const char *const *lens_text_file_names(const struct lens *self) {
  const struct {
    const char *name;
    const void *source;
  } files[] = {{"points.csv", self->points},
               {"images.csv", self->sources},
               {"observed.csv", self->observed},
               {"counter_images.csv", self->observed},
               {"critical_lines.reg", self->line_finder},
               {"caustics.reg", self->line_finder}};
  const char **names = FW_NEW(self->job->arena, const char *, FW_COUNT_OF(files) + 1), **next = names;
  for (int i = 0; i < FW_COUNT_OF(files); i++)
    if (files[i].source)
      *next++ = files[i].name;
  return names;
}

fw_status lens_write_text_files(const struct lens *self, const struct fw_contents *results) {
  for (const char *const *name = self->job->plan.files; *name; name++) {
    const char *path = NULL;
    FW_TRY(fw_folder_claim(self->job->folder, *name, &path));
    FW_TRY(FW_ON_RANK_0(write_file(self, results, *name, path)));
  }
  return FW_OK;
}
