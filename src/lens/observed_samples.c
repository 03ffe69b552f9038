#include "lens/observed_samples.h"

#include "core/ranks.h"
#include "core/slab.h"
#include "lens/sample_sheets.h"

#include <math.h>
#include <string.h>

void lens_observed_samples_plan(struct fw_job *job, const struct lens_observed *observed,
                                const struct lens_chain *chain, struct lens_observed_samples *self) {
  *self = (struct lens_observed_samples){
      observed, chain, (int)fw_min(lens_most_probes(&job->device), fw_divide_up(chain->samples, job->ranks))};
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
  self->are_shared = fw_series_create(
      job, (struct fw_array){"/samples/observed/is_shared",
                             "1",
                             "for each sample, 1 where another observed image has the same predicted one",
                             FW_INT32,
                             2,
                             {0, observed->count}});
  self->chi2 = fw_series_create(job, (struct fw_array){"/samples/observed/chi2", "1",
                                                       "of each sample, in the image plane", FW_FLOAT64, 1});
  job->plan.steps += fw_divide_up(chain->samples, (int64_t)self->probe_count * job->ranks);
}

int64_t lens_observed_samples_left(const struct lens_observed_samples *self) {
  return self->chain->samples - self->delays->array.shape[0];
}

// A row holds the delays, the magnifications and chi^2.
static void fill_row(const struct lens_prediction *prediction, int64_t images, double *row) {
  for (int64_t i = 0; i < images; i++) {
    row[i] = prediction->matches[i] ? prediction->matches[i]->delay : (double)NAN;
    row[images + i] = prediction->matches[i] ? fabs(prediction->matches[i]->mu) : (double)NAN;
  }
  row[2 * images] = prediction->chi2;
}

static fw_status predict_samples(struct fw_arena *arena, const struct lens_observed_samples *self,
                                 const struct lens_model *model, struct fw_slab samples,
                                 struct lens_probe *probes, struct lens_prediction *predictions) {
  const double *rows[LENS_MOST_PROBES] = {0};
  for (int64_t i = 0; i < samples.count; i++) {
    const struct lens_model varied = lens_chain_model(arena, self->chain, model, samples.first + i);
    FW_TRY(lens_probe_load(&probes[i], &varied));
    rows[i] = self->chain->values + (samples.first + i) * self->chain->column_count;
  }
  return lens_predict(arena, self->observed, model, rows, probes, (int)samples.count, predictions);
}

fw_status lens_observed_samples_advance(struct lens_observed_samples *self, const struct lens_model *model,
                                        struct lens_probe *probes) {
  FW_LOCAL_ARENA(arena);
  const int64_t images = self->observed->count, left = lens_observed_samples_left(self);
  struct fw_slab mine =
      fw_slab_of(fw_min(left, (int64_t)self->probe_count * fw_ranks()), 1, fw_rank(), fw_ranks());
  mine.first += self->chain->samples - left;
  struct lens_prediction predictions[LENS_MOST_PROBES];
  FW_TRY(predict_samples(&arena, self, model, mine, probes, predictions));
  double *rows = FW_NEW(&arena, double, mine.count *(2 * images + 1)), *all = NULL;
  int32_t *flags = FW_NEW(&arena, int32_t, mine.count * images), *are_shared = NULL;
  for (int64_t i = 0; i < mine.count; i++) {
    fill_row(&predictions[i], images, rows + i * (2 * images + 1));
    memcpy(flags + i * images, predictions[i].is_shared, (size_t)images * sizeof *flags);
  }
  int64_t count = 0;
  FW_TRY(fw_gather_lists(&arena, rows, mine.count, (size_t)(2 * images + 1) * sizeof *rows, &all, &count));
  FW_TRY(fw_gather_lists(&arena, flags, mine.count, (size_t)images * sizeof *flags, &are_shared, &count));
  for (int64_t i = 0; i < count; i++) {
    const double *row = all + i * (2 * images + 1);
    fw_series_append(self->delays, row);
    fw_series_append(self->magnifications, row + images);
    fw_series_append(self->chi2, row + 2 * images);
    fw_series_append(self->are_shared, are_shared + i * images);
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

static void report(const struct lens_observed_samples *self) {
  const double *chi2 = self->chi2->array.data;
  const int32_t *are_shared = self->are_shared->array.data;
  const int64_t samples = self->chain->samples, images = self->observed->count;
  double least = NAN, most = NAN;
  int64_t doubtful = 0;
  for (int64_t sample = 0; sample < samples; sample++) {
    least = fmin(least, chi2[sample]);
    most = fmax(most, chi2[sample]);
  }
  for (int64_t image = 0; image < images; image++) {
    bool is_shared = false;
    for (int64_t sample = 0; sample < samples; sample++)
      is_shared |= are_shared[sample * images + image];
    doubtful += is_shared;
  }
  fw_say("samples: chi2 from %.2f to %.2f", least, most);
  if (doubtful)
    fw_warn(
        "%s: in some samples %ld images have no predicted image of their own, so their statistics take in "
        "other images' values; /samples/observed/is_shared marks them",
        self->observed->path, doubtful);
}

fw_status lens_observed_samples_describe(const struct lens_observed_samples *self,
                                         const struct lens_probe *probe, struct fw_contents *results) {
  report(self);
  FW_TRY(summarise(self->delays, "/samples/observed/delay", probe, results));
  return summarise(self->magnifications, "/samples/observed/abs_mu", probe, results);
}
