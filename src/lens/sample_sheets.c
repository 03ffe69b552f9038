#include "lens/sample_sheets.h"

#include "core/ranks.h"
#include "core/slab.h"
#include "lens/layers.h"

#include <math.h>
#include <string.h>

enum {
  GPU_WINDOW_BYTES = 1100000000,
  CPU_WINDOW_BYTES = 280000000,
  GPU_WORKERS = 8,
  GPU_MAPS_AT_ONCE = 16,
  LARGEST_SIDE = 512,
  STAGED_TERMS = 8192
};

void lens_statistic_layers(struct fw_arena *arena, const char *group, const char *units,
                           struct fw_layer *layers) {
  static const char *const labels[LENS_STATISTICS][2] = {{"mean", "mean over the samples"},
                                                         {"std", "standard deviation over the samples"},
                                                         {"p16", "16th percentile over the samples"},
                                                         {"p50", "median over the samples"},
                                                         {"p84", "84th percentile over the samples"}};
  for (int i = 0; i < LENS_STATISTICS; i++)
    layers[i] =
        (struct fw_layer){fw_format(arena, "%s/%s", group, labels[i][0]), units, labels[i][1], FW_FLOAT64};
}

// A table's window is its band, in one row.
static int64_t sample_step(const struct lens_sample_sheet *self, int64_t rows) {
  return fw_round_up(rows * self->window_columns, LENS_POINT_BLOCK) +
         LENS_POINT_BLOCK; // no power of two, for the caches
}

static size_t values_bytes(const struct lens_sample_sheet *self, int64_t rows) {
  return (size_t)(self->quantity_count * self->chain->samples * sample_step(self, rows)) * sizeof(double);
}

static struct lens_tree window_tree(const struct lens_sample_sheet *self, int64_t first_column) {
  struct lens_grid grid = self->map->grid;
  grid.x0 += (double)first_column * grid.dx;
  grid.columns = fw_min(self->window_columns, grid.columns - first_column);
  struct lens_tree tree = lens_tree_plan(&grid, (int)self->model->halo_count, FW_DOUBLE, self->map->is_tree);
  tree.most_models = self->samples_at_once;
  return tree;
}

static size_t tree_bytes(const struct lens_sample_sheet *self, int64_t rows) {
  if (!self->map)
    return 0;
  const struct lens_tree widest = window_tree(self, 0);
  return lens_tree_bytes(&widest, rows);
}

static size_t scratch_bytes(void *context, int64_t rows) {
  const struct lens_sample_sheet *self = context;
  return values_bytes(self, rows) + (size_t)self->worker_count * tree_bytes(self, rows);
}

static double *values_of(const struct lens_sample_sheet *self, const struct fw_band *band, int quantity,
                         int64_t sample) {
  return (double *)band->scratch +
         (quantity * self->chain->samples + sample) * sample_step(self, self->sheet->band_rows);
}

static fw_status compute_samples(const struct lens_sample_sheet *self, const struct fw_band *band,
                                 int64_t first_column, int64_t sample, int count, int worker) {
  const struct lens_kernels *kernels = FW_PICK_KERNELS(lens_kernels, self->device->instructions, FW_DOUBLE);
  const struct lens_term *terms = self->terms + sample * self->model->halo_count;
  struct lens_outputs outputs = self->map ? self->map->on_device.outputs : self->points->on_device.outputs;
  for (int i = 0; i < self->quantity_count; i++)
    outputs.to[self->quantities[i]] = values_of(self, band, i, sample);
  if (!self->map) {
    const struct lens_point_list *all = &self->points->on_device;
    return kernels->fill_points(self->streams[worker],
                                &(struct lens_point_list){terms, self->term_counts[sample],
                                                          all->x + band->first_row, all->y + band->first_row,
                                                          all->nearness + band->first_row, band->rows,
                                                          outputs});
  }
  const struct lens_pass *whole = &self->map->on_device;
  const struct lens_tree tree = window_tree(self, first_column);
  const struct lens_pass pass = {terms,
                                 self->term_counts[sample],
                                 self->wants,
                                 tree.grid,
                                 whole->x + first_column,
                                 whole->y,
                                 whole->basis,
                                 band->first_row,
                                 band->rows,
                                 outputs,
                                 count - 1,
                                 self->model->halo_count,
                                 sample_step(self, self->sheet->band_rows)};
  const int64_t most_rows = self->sheet->band_rows;
  struct lens_tree_memory held = {(char *)band->scratch + values_bytes(self, most_rows) +
                                      (size_t)worker * tree_bytes(self, most_rows),
                                  most_rows};
  return lens_tree_fill(&tree, kernels, self->streams[worker], &pass, &(struct lens_screen){0}, &held, false);
}

static fw_status compute_share(const struct lens_sample_sheet *self, const struct fw_band *band,
                               int64_t first_column, int worker) {
  FW_TRY(fw_stream_follow(self->streams[worker], band->stream));
  const struct fw_slab mine = fw_slab_of(self->chain->samples, 1, worker, self->worker_count);
  const int *terms = self->term_counts;
  for (int64_t sample = mine.first, end = mine.first + mine.count; sample < end;) {
    int count = 1;
    while (count < self->samples_at_once && sample + count < end && terms[sample + count] == terms[sample])
      count++;
    FW_TRY(compute_samples(self, band, first_column, sample, count, worker));
    sample += count;
  }
  return FW_OK;
}

static fw_status compute_window(const struct lens_sample_sheet *self, const struct fw_band *band,
                                int64_t first_column) {
  int status = FW_OK;
#pragma omp parallel for reduction(max : status) if (!self->device->is_gpu)
  for (int worker = 0; worker < self->worker_count; worker++)
    status = (int)fw_max(status, compute_share(self, band, first_column, worker));
  FW_TRY(status);
  for (int worker = 0; worker < self->worker_count; worker++)
    FW_TRY(fw_stream_follow(band->stream, self->streams[worker]));

  for (int i = 0; i < self->quantity_count; i++) {
    struct lens_sample_window window = {values_of(self, band, i, 0),
                                        self->chain->samples,
                                        sample_step(self, self->sheet->band_rows),
                                        self->map ? band->rows : 1,
                                        self->map ? window_tree(self, first_column).grid.columns : band->rows,
                                        .row_step = self->sheet->columns};
    for (int statistic = 0; statistic < LENS_STATISTICS; statistic++)
      window.to[statistic] = (double *)band->layers[i * LENS_STATISTICS + statistic] + first_column;
    FW_TRY(FW_PICK_KERNELS(lens_analysis_kernels, self->device->instructions, FW_DOUBLE)
               ->summarise(band->stream, &window));
  }
  return FW_OK;
}

static fw_status compute(void *context, const struct fw_band *band) {
  const struct lens_sample_sheet *self = context;
  for (int64_t column = 0; column < fw_max(self->sheet->columns, 1); column += self->window_columns)
    FW_TRY(compute_window(self, band, column));
  return FW_OK;
}

// As wide as a root tile if that fits, then as high, but leaving a band for every rank. Only the width bears
// on the results' rounding.
static void shape_window(struct lens_sample_sheet *self, int ranks, struct fw_sheet *sheet) {
  const size_t most_bytes = self->device->is_gpu ? GPU_WINDOW_BYTES : CPU_WINDOW_BYTES;
  sheet->row_multiple = LENS_LEAF;
  self->window_columns = fw_min(LARGEST_SIDE, fw_round_up(sheet->columns, LENS_LEAF));
  while (self->window_columns > LENS_LEAF && values_bytes(self, LENS_LEAF) > most_bytes)
    self->window_columns = fw_round_up(self->window_columns / 2, LENS_LEAF);
  while (sheet->row_multiple < fw_min(LARGEST_SIDE, sheet->rows / fw_max(4, ranks)) &&
         values_bytes(self, 2 * sheet->row_multiple) <= most_bytes)
    sheet->row_multiple *= 2;
}

struct lens_sample_sheet *lens_sample_sheet_plan(struct fw_job *job, const struct lens_chain *chain,
                                                 const struct lens_model *model, const struct lens_map *map,
                                                 const struct lens_points *points) {
  struct lens_sample_sheet *self = FW_NEW(job->arena, struct lens_sample_sheet, 1);
  *self = (struct lens_sample_sheet){
      chain,
      model,
      &job->device,
      map,
      points,
      .quantity_count = map ? map->request.layer_count : points->layer_count,
      .window_columns = 1,
      .samples_at_once = map && job->device.is_gpu ? GPU_MAPS_AT_ONCE : 1,
      .worker_count = (int)fw_min(job->device.is_gpu ? GPU_WORKERS : fw_fewest_threads(), chain->samples)};
  struct fw_sheet *sheet = FW_NEW(job->arena, struct fw_sheet, 1);
  *sheet = (struct fw_sheet){.rows = map ? map->grid.rows : points->catalog.count,
                             .columns = map ? map->grid.columns : 0,
                             .row_multiple = LENS_POINT_BLOCK,
                             .layer_count = self->quantity_count * LENS_STATISTICS,
                             .scratch_bytes = scratch_bytes,
                             .compute = compute,
                             .context = self};
  sheet->most_band_work = lens_most_band_work(&job->device, map && map->is_tree);
  sheet->work_per_row =
      (double)fw_max(sheet->columns, 1) * (double)model->halo_count * (double)chain->samples;
  for (int i = 0; i < self->quantity_count; i++) {
    const enum lens_quantity given = map ? map->request.quantities[i] : points->quantities[i];
    // Near a critical line the sign flips between samples, and a signed median could be anything.
    const enum lens_quantity quantity = self->quantities[i] = given == LENS_MU ? LENS_ABS_MU : given;
    self->wants |= lens_quantity_wants(quantity);
    lens_statistic_layers(
        job->arena,
        fw_format(job->arena, "/samples/%s/%s", map ? "maps" : "points", lens_quantity_name(quantity)),
        lens_layer(job->arena, NULL, quantity).units, &sheet->layers[i * LENS_STATISTICS]);
  }
  if (map) {
    shape_window(self, job->ranks, sheet);
    sheet->row_axis = map->sheet->row_axis;
    sheet->column_axis = map->sheet->column_axis;
  }
  self->sheet = fw_add_sheet(job, sheet);
  job->plan.device_bytes += (double)chain->samples * (double)model->halo_count * sizeof(struct lens_term);
  return self;
}

static void make_terms(struct lens_sample_sheet *self, int64_t sample, struct lens_term *to) {
  FW_LOCAL_ARENA(arena);
  const struct lens_model varied = lens_chain_model(&arena, self->chain, self->model, sample);
  const struct lens_terms terms =
      lens_terms_for_source(&arena, &varied, self->map ? self->map->request.z_source : HUGE_VAL);
  self->term_counts[sample] = terms.count;
  memcpy(to, terms.terms, (size_t)terms.count * sizeof *to);
}

fw_status lens_sample_sheet_create(struct lens_sample_sheet *self) {
  const struct fw_device *device = self->device;
  const int64_t halos = self->model->halo_count;
  self->term_counts = FW_NEW(device->arena, int, self->chain->samples);
  self->streams = FW_NEW(device->arena, struct fw_stream *, self->worker_count);
  for (int worker = 0; worker < self->worker_count; worker++)
    FW_TRY(fw_stream_create(device, &self->streams[worker]));
  FW_TRY(
      fw_device_allocate(device, &self->terms, (size_t)(self->chain->samples * halos) * sizeof *self->terms));
  FW_LOCAL_ARENA(arena);
  const int64_t at_once = fw_min(self->chain->samples, fw_max(1, STAGED_TERMS / halos));
  struct lens_term *staged = FW_NEW(&arena, struct lens_term, at_once * halos);
  for (int64_t first = 0; first < self->chain->samples; first += at_once) {
    const int64_t count = fw_min(at_once, self->chain->samples - first);
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++)
      make_terms(self, first + i, staged + i * halos);
    FW_TRY(fw_stream_copy(self->streams[0], self->terms + first * halos, staged,
                          (size_t)(count * halos) * sizeof *staged));
    FW_TRY(fw_stream_wait(self->streams[0]));
  }
  return FW_OK;
}
