#include "driver/bench.h"

#include "core/ranks.h"
#include "core/timers.h"
#include "driver/job.h"

#include <stdlib.h>

enum { FEWEST_SAMPLES = 3, MOST_SAMPLES = 201 };
static const double enough_seconds = 0.3;

static fw_status take_sample(struct fw_job *job, int64_t steps, struct fw_bench *sample) {
  *sample = (struct fw_bench){0};
  fw_bands_rewind(&job->bands);
  FW_TRY(fw_device_wait(&job->device));
  FW_TRY(fw_barrier());
  const double start = fw_now(), exchange_before = fw_phase_seconds(FW_EXCHANGE);
  for (struct fw_advance done = {0}; sample->steps < steps && !done.finished;) {
    FW_TRY(fw_job_advance(job, steps - sample->steps, &done));
    sample->steps += done.steps;
    sample->work += done.work;
  }
  FW_TRY(fw_device_wait(&job->device));
  double seconds[2] = {fw_now() - start, fw_phase_seconds(FW_EXCHANGE) - exchange_before};
  FW_TRY(fw_max_over_ranks(seconds, 2));
  sample->seconds = seconds[0];
  sample->exchange_seconds = seconds[1];
  return FW_OK;
}

// Samples may differ in their work, so it is their rates that are ranked.
static int by_rate(const void *first, const void *second) {
  const struct fw_bench *a = first, *b = second;
  return (a->work * b->seconds > b->work * a->seconds) - (a->work * b->seconds < b->work * a->seconds);
}

fw_status fw_bench(struct fw_job *job, int64_t steps, struct fw_bench *bench) {
  if (!steps)
    steps = job->plan.bench_steps ? job->plan.bench_steps : job->plan.steps;
  FW_TRY(fw_job_create(job));
  FW_TRY(fw_job_begin(job, false));
  struct fw_bench samples[MOST_SAMPLES];
  FW_TRY(take_sample(job, steps, &samples[0])); // to warm up
  int count = 0;
  for (double spent = 0; count < FEWEST_SAMPLES || (count < MOST_SAMPLES && spent < enough_seconds);
       count++) {
    FW_TRY(take_sample(job, steps, &samples[count]));
    spent += samples[count].seconds;
  }
  qsort(samples, (size_t)count, sizeof *samples, by_rate);
  *bench = samples[count / 2];
  bench->samples = count;
  return FW_OK;
}
