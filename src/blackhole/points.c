// Single rays, from a user's table.
#include "blackhole/maps.h"
#include "core/counts.h"
#include "core/log.h"
#include "io/table.h"

#include <math.h>

static const uint64_t all_maps = (1 << BH_MAPS) - 1;
static const double farthest = 1e7;

struct points {
  const struct bh_setup *setup;
  int64_t count;
  int columns[2]; // of the table
  double *coordinates[2];
  const double *alpha, *beta; // on the device
  int crossings;
};

// A band is all the rays of some scenes, or some rays of the only scene.
struct share {
  const struct bh_scene *scenes;
  int64_t scene_count, first_ray, rays;
};

static struct share share_of(const struct points *self, const struct fw_band *band) {
  return (struct share){self->setup->device_scenes + band->first_row / self->count,
                        fw_divide_up(band->rows, self->count), band->first_row % self->count,
                        fw_min(band->rows, self->count)};
}

static fw_status compute_maps(void *context, const struct fw_band *band) {
  const struct points *self = context;
  const struct bh_setup *setup = self->setup;
  const struct share share = share_of(self, band);
  // Scattered rays share no table.
  struct bh_pixels task = {.stack = {share.scenes, 1},
                           .method = setup->method == BH_ANALYTIC ? BH_ANALYTIC : BH_PIXEL,
                           .steps = setup->steps,
                           .orders = UINT64_MAX,
                           .rows = share.scene_count,
                           .columns = share.rays,
                           .alpha = self->alpha + share.first_ray,
                           .beta = self->beta + share.first_ray,
                           .supersample = 1};
  bh_aim_at_layers(setup, all_maps, band, 0, &task);
  return setup->kernels->trace(band->stream, &task);
}

static fw_status compute_crossings(void *context, const struct fw_band *band) {
  const struct points *self = context;
  const struct share share = share_of(self, band);
  for (int layer = 0; layer < 3; layer++)
    FW_TRY(fw_stream_clear(band->stream, band->layers[layer],
                           (size_t)(band->rows * self->crossings) * sizeof(double)));
  const struct bh_crossings task = {share.scenes,
                                    self->alpha + share.first_ray,
                                    self->beta + share.first_ray,
                                    share.rays,
                                    self->crossings,
                                    band->layers[0],
                                    band->layers[1],
                                    band->layers[2]};
  return self->setup->kernels->list_crossings(band->stream, &task, share.scene_count, share.rays);
}

static fw_status find_columns(struct fw_arena *arena, const struct fw_table *table, int columns[2]) {
  FW_TRY(fw_table_find(table, "alpha", &columns[0]));
  FW_TRY(fw_table_find(table, "beta", &columns[1]));
  if (columns[0] >= 0 && columns[1] >= 0)
    return FW_OK;
  if (table->names && (!table->names_are_comment || columns[0] >= 0 || columns[1] >= 0))
    return fw_refuse("%s:%ld: points need the columns alpha and beta; this header has %s", table->path,
                     table->header_line, fw_table_names(arena, table));
  if (table->columns != 2)
    return fw_refuse("%s:%ld: points need the two columns alpha and beta, or a header that names them; this "
                     "row has %d",
                     table->path, table->lines[0], table->columns);
  columns[0] = 0;
  columns[1] = 1;
  return FW_OK;
}

static fw_status take_row(void *context, const struct fw_table *table, int64_t row) {
  const struct points *self = context;
  for (int axis = 0; axis < 2; axis++) {
    double *value = &self->coordinates[axis][row];
    FW_TRY(fw_table_number(table, row, self->columns[axis], value));
    if (fabs(*value) > farthest)
      return fw_refuse("%s:%ld: alpha and beta are in gravitational radii, up to %g, not %g", table->path,
                       table->lines[row], farthest, *value);
  }
  return FW_OK;
}

static fw_status read_points(struct fw_job *job, struct points *self) {
  FW_LOCAL_ARENA(arena);
  const char *path = fw_text(job->parameters, "points.file");
  char *text = NULL;
  struct fw_table table;
  FW_TRY(fw_read_input(&job->inputs, path, fw_place(job->parameters, "points"), FW_MOST_TABLE_BYTES, &text));
  FW_TRY(fw_table_read(&arena, text, path, &table));
  FW_TRY(find_columns(&arena, &table, self->columns));
  self->count = table.rows;
  for (int axis = 0; axis < 2; axis++)
    self->coordinates[axis] = FW_NEW(job->arena, double, table.rows);
  return fw_table_take_rows(&table, take_row, self);
}

static fw_status plan(struct bh_setup *setup, void **context) {
  struct fw_job *job = setup->job;
  struct points *self = *context = FW_NEW(job->arena, struct points, 1);
  self->setup = setup;
  self->crossings = (int)fw_integer(job->parameters, "points.crossings");
  FW_TRY(read_points(job, self));
  bh_plan_upload(setup, (void *)&self->alpha, self->coordinates[0], (size_t)self->count * sizeof(double));
  bh_plan_upload(setup, (void *)&self->beta, self->coordinates[1], (size_t)self->count * sizeof(double));

  // The lanes of a vector iterate together, so a ray must keep its neighbors wherever the bands are cut.
  const int64_t row_multiple = setup->sweep.count > 1 ? self->count : BH_STRIP;
  struct fw_sheet sheet = {.rows = self->count,
                           .row_multiple = row_multiple,
                           .work_per_row = 1,
                           .compute = compute_maps,
                           .context = self};
  bh_add_map_layers(setup, "/points", all_maps, &sheet);
  bh_add_sheet(job, &setup->sweep, sheet);
  if (self->crossings)
    bh_add_sheet(job, &setup->sweep,
                 (struct fw_sheet){
                     .rows = self->count,
                     .columns = self->crossings,
                     .row_multiple = row_multiple,
                     .layers = {{"/crossings/time", "1/r_g", "Mino time back from the observer", FW_FLOAT64},
                                {"/crossings/radius", "r_g", "0 where the ray has ended before", FW_FLOAT64},
                                {"/crossings/direction", "1", "1 where the light moves outwards, -1 inwards",
                                 FW_FLOAT64}},
                     .layer_count = 3,
                     .work_per_row = 1,
                     .compute = compute_crossings,
                     .context = self});
  fw_say("points: %ld rays", self->count);
  return FW_OK;
}

static void describe_results(const void *context, struct fw_contents *results) {
  const struct points *self = context;
  fw_add_column(results, "/points/alpha", "r_g", "on the screen, to the right", self->coordinates[0],
                self->count);
  fw_add_column(results, "/points/beta", "r_g", "on the screen, upwards", self->coordinates[1], self->count);
}

const struct bh_part bh_points_part = {"points", plan, describe_results};
