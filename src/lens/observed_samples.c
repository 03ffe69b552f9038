#include "lens/observed_samples.h"

#include "core/ranks.h"
#include "lens/sample_sheets.h"

#include <math.h>

void lens_observed_samples_plan(struct fw_job *job, const struct lens_observed *observed,
                                const struct lens_chain *chain, struct lens_observed_samples *self) {
  *self = (struct lens_observed_samples){observed, chain};
  self->delays = fw_series_create(job, (struct fw_array){"/samples/observed/delay/values",
                                                         "d",
                                                         "for each sample and observed image",
                                                         FW_FLOAT64,
                                                         2,
                                                         {0, observed->count}});
  self->magnifications = fw_series_create(job, (struct fw_array){"/samples/observed/abs_mu/values",
                                                                 "1",
                                                                 "for each sample and observed image",
                                                                 FW_FLOAT64,
                                                                 2,
                                                                 {0, observed->count}});
  job->plan.steps += fw_divide_up(chain->samples, job->ranks);
}

int64_t lens_observed_samples_left(const struct lens_observed_samples *self) {
  return self->chain->samples - self->delays->array.shape[0];
}

fw_status lens_observed_samples_advance(struct lens_observed_samples *self, const struct lens_model *model,
                                        struct lens_probe *probe) {
  FW_LOCAL_ARENA(arena);
  const int64_t sample = self->delays->array.shape[0] + fw_rank(), images = self->observed->count;
  double *mine = FW_NEW(&arena, double, 2 * images), *all = NULL;
  if (sample < self->chain->samples) {
    const struct lens_model varied = lens_chain_model(&arena, self->chain, model, sample);
    struct lens_prediction prediction;
    FW_TRY(lens_probe_load(probe, &varied));
    FW_TRY(lens_predict(&arena, self->observed, model,
                        self->chain->values + sample * self->chain->column_count, probe, &prediction));
    for (int64_t i = 0; i < images; i++) {
      mine[i] = prediction.matches[i] ? prediction.matches[i]->delay : (double)NAN;
      mine[images + i] = prediction.matches[i] ? fabs(prediction.matches[i]->mu) : (double)NAN;
    }
  }
  int64_t count = 0;
  FW_TRY(fw_gather_lists(&arena, mine, sample < self->chain->samples, 2 * (size_t)images * sizeof *mine, &all,
                         &count));
  for (int64_t i = 0; i < count; i++) {
    fw_series_append(self->delays, all + 2 * i * images);
    fw_series_append(self->magnifications, all + (2 * i + 1) * images);
  }
  return FW_OK;
}

static fw_status summarise(const struct fw_series *series, const char *group, const struct lens_probe *probe,
                           struct fw_contents *results) {
  const int64_t samples = series->array.shape[0], images = series->array.shape[1];
  struct fw_layer layers[LENS_STATISTICS];
  double *values = NULL, *on_host = FW_NEW(results->arena, double, LENS_STATISTICS *images);
  FW_TRY(
      fw_device_allocate(probe->device, &values,
                         (size_t)((samples + LENS_STATISTICS) * images + LENS_POINT_BLOCK) * sizeof *values));
  double *statistics = values + samples * images + LENS_POINT_BLOCK;
  struct lens_sample_window window = {values, samples, images, 1, images};
  lens_statistic_layers(results->arena, group, series->array.units, layers);
  for (int i = 0; i < LENS_STATISTICS; i++) {
    window.to[i] = statistics + i * images;
    fw_add_column(results, layers[i].path, layers[i].units, layers[i].description, on_host + i * images,
                  images);
  }
  FW_TRY(
      fw_stream_copy(probe->stream, values, series->array.data, (size_t)(samples * images) * sizeof *values));
  FW_TRY(FW_PICK_KERNELS(lens_analysis_kernels, probe->device->instructions, FW_DOUBLE)
             ->summarise(probe->stream, &window));
  FW_TRY(fw_stream_copy(probe->stream, on_host, statistics,
                        (size_t)(LENS_STATISTICS * images) * sizeof *values));
  return fw_stream_wait(probe->stream);
}

fw_status lens_observed_samples_describe(const struct lens_observed_samples *self,
                                         const struct lens_probe *probe, struct fw_contents *results) {
  FW_TRY(summarise(self->delays, "/samples/observed/delay", probe, results));
  return summarise(self->magnifications, "/samples/observed/abs_mu", probe, results);
}
