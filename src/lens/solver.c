#include "lens/solver.h"

#include "core/ranks.h"
#include "lens/parameters.h"

static fw_status create(void *context) {
  struct lens *self = context;
  for (int i = 0; i < self->map_count; i++)
    FW_TRY(lens_map_create(self->maps[i]));
  if (self->points)
    FW_TRY(lens_points_create(self->points));
  if (self->grid_samples)
    FW_TRY(lens_sample_sheet_create(self->grid_samples));
  if (self->point_samples)
    FW_TRY(lens_sample_sheet_create(self->point_samples));
  if (self->line_finder)
    FW_TRY(lens_line_finder_create(self->line_finder));
  for (int i = 0; i < self->probe_count; i++)
    FW_TRY(lens_probe_create(&self->probes[i], &self->job->device, &self->model));
  return FW_OK;
}

// What takes one short step comes last, and so is never part of a checkpoint.
static fw_status take_last_step(struct lens *self) {
  for (int i = 0; i < self->probe_count; i++)
    FW_TRY(lens_probe_load(&self->probes[i], &self->model));
  if (self->observed)
    FW_TRY(lens_predict(self->job->arena, self->observed, &self->model, NULL, self->probes, 1,
                        &self->prediction));
  if (self->line_finder)
    FW_TRY(lens_find_lines(self->job->arena, self->line_finder, &self->model, self->probes, &self->lines));
  for (struct fw_series *series = self->job->series; series && self->job->purpose == FW_BENCH;
       series = series->next)
    series->array.shape[0] = 0; // so that the next timing starts again
  return FW_OK;
}

static int64_t searches_left(const struct lens *self) {
  return (self->sources ? lens_sources_left(self->sources) : 0) +
         (self->observed_samples ? lens_observed_samples_left(self->observed_samples) : 0);
}

static fw_status advance(void *context, int64_t most_steps, struct fw_advance *done) {
  struct lens *self = context;
  const int64_t searches = (self->sources ? self->sources->catalog.count : 0) +
                           (self->observed_samples ? self->chain->samples : 0);
  done->finished = searches_left(self) == 0;
  if (done->finished)
    FW_TRY(take_last_step(self));
  else if (self->sources && lens_sources_left(self->sources))
    FW_TRY(lens_sources_advance(self->sources, &self->model, self->probes));
  else
    FW_TRY(lens_observed_samples_advance(self->observed_samples, &self->model, self->probes));
  done->steps = 1;
  done->fraction = 1 - (double)(searches_left(self) + 1) / (double)(searches + 1);
  done->work = 0;
  for (struct lens_probe *probe = self->probes; probe < self->probes + self->probe_count; probe++) {
    done->work += probe->work;
    probe->work = 0;
  }
  FW_TRY(fw_sum_over_ranks(&done->work, 1));
  if (done->finished && self->line_finder)
    done->work += (double)self->line_finder->sheet.rows * self->line_finder->sheet.work_per_row;
  return FW_OK;
}

const struct fw_solver lens_solver = {
    .name = "lens",
    .summary = "strong lensing by a galaxy cluster, from a Lenstool model",
    .work_unit = "halo-pixels",
    .keys = lens_keys,
    .foreign_case = {".par", "model", "{runmode: true}"},
    .plan = lens_plan,
    .create = create,
    .advance = advance,
    .describe_results = lens_describe_results,
};
