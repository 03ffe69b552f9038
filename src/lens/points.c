#include "lens/points.h"

#include "lens/layers.h"

#include <math.h>

static fw_status compute(void *context, const struct fw_band *band) {
  const struct lens_points *points = context;
  struct lens_point_list list = points->on_device;
  list.x += band->first_row;
  list.y += band->first_row;
  list.nearness += band->first_row;
  list.count = band->rows;
  for (int layer = 0; layer < points->layer_count; layer++)
    list.outputs.to[points->quantities[layer]] = band->layers[layer];
  return FW_PICK_KERNELS(lens_kernels, points->device->instructions, FW_DOUBLE)
      ->fill_points(band->stream, &list);
}

static void find_nearness(const struct lens_model *model, struct lens_points *points) {
  int64_t in_front = 0, without_redshift = 0;
#pragma omp parallel for reduction(+ : in_front, without_redshift) if (points->catalog.count > 1000)
  for (int64_t row = 0; row < points->catalog.count; row++) {
    points->nearness[row] = lens_row_nearness(model, points->catalog.z[row]);
    in_front += points->nearness[row] == HUGE_VAL;
    without_redshift += isnan(points->nearness[row]) != 0;
  }
  points->in_front = in_front;
  points->without_redshift = without_redshift;
}

struct lens_points *lens_points_plan(struct fw_arena *arena, const struct lens_model *model,
                                     const struct fw_device *device, const struct lens_catalog *catalog,
                                     unsigned quantities, struct fw_sheet *sheet) {
  struct lens_points *points = FW_NEW(arena, struct lens_points, 1);
  *points = (struct lens_points){.catalog = *catalog,
                                 .nearness = FW_NEW(arena, double, catalog->count),
                                 .terms = lens_terms_for_source(arena, model, HUGE_VAL),
                                 .device = device};
  find_nearness(model, points);
  lens_set_factors(model, HUGE_VAL, &points->on_device.outputs.time_factor,
                   &points->on_device.outputs.mass_factor);
  *sheet = (struct fw_sheet){.rows = catalog->count,
                             .row_multiple = LENS_POINT_BLOCK,
                             .work_per_row = (double)model->halo_count,
                             .most_band_work = lens_most_band_work(device, false),
                             .compute = compute,
                             .context = points};
  for (enum lens_quantity quantity = 0; quantity < LENS_QUANTITIES; quantity++)
    if (quantities >> quantity & 1) {
      sheet->layers[sheet->layer_count++] = lens_layer(arena, "/points", quantity);
      points->quantities[points->layer_count++] = quantity;
    }
  return points;
}

static fw_status upload_column(const struct lens_points *points, struct fw_stream *stream,
                               const double **on_device, const double *values) {
  const size_t padded = (size_t)fw_round_up(points->catalog.count, LENS_POINT_BLOCK);
  FW_TRY(fw_device_allocate(points->device, on_device, padded * sizeof *values));
  FW_TRY(fw_stream_copy(stream, (void *)*on_device, values, (size_t)points->catalog.count * sizeof *values));
  return fw_stream_wait(stream);
}

fw_status lens_points_create(struct lens_points *points) {
  struct lens_point_list *list = &points->on_device;
  struct fw_stream *stream = NULL;
  list->term_count = points->terms.count;
  FW_TRY(fw_stream_create(points->device, &stream));
  FW_TRY(fw_device_upload(points->device, &list->terms, points->terms.terms,
                          (size_t)list->term_count * sizeof *list->terms));
  FW_TRY(upload_column(points, stream, &list->x, points->catalog.x));
  FW_TRY(upload_column(points, stream, &list->y, points->catalog.y));
  return upload_column(points, stream, &list->nearness, points->nearness);
}

void lens_points_describe(const struct lens_points *points, struct fw_contents *results) {
  fw_add_integer(results, "/points", "rows_in_front", points->in_front);
  fw_add_integer(results, "/points", "rows_without_redshift", points->without_redshift);
}
