#include "driver/bench.h"

#include "core/ranks.h"
#include "core/timers.h"
#include "driver/job.h"

#include <stdlib.h>

enum { FEWEST_SAMPLES = 3, MOST_SAMPLES = 201 };
static const double enough_seconds = 0.3;

static fw_status take_sample(const struct fw_job *job, fw_sample_work *work, void *context,
                             struct fw_timing *sample) {
  *sample = (struct fw_timing){0};
  FW_TRY(fw_device_wait(&job->device));
  FW_TRY(fw_barrier());
  const double start = fw_now(), exchange_before = fw_phase_seconds(FW_EXCHANGE);
  FW_TRY(work(context, sample));
  FW_TRY(fw_device_wait(&job->device));
  sample->seconds = fw_now() - start;
  sample->exchange_seconds = fw_phase_seconds(FW_EXCHANGE) - exchange_before;
  FW_TRY(fw_take_from_busiest(sample->seconds - sample->exchange_seconds, &sample->exchange_seconds, 1));
  return fw_max_over_ranks(&sample->seconds, 1);
}

// Samples may differ in their work, so it is their rates that are ranked.
static int by_rate(const void *first, const void *second) {
  const struct fw_timing *a = first, *b = second;
  return (a->work * b->seconds > b->work * a->seconds) - (a->work * b->seconds < b->work * a->seconds);
}

static fw_status take_median(const struct fw_job *job, const char *name, const char *unit,
                             fw_sample_work *work, void *context, struct fw_timing *median) {
  struct fw_timing samples[MOST_SAMPLES];
  FW_TRY(take_sample(job, work, context, &samples[0])); // to warm up
  int count = 0;
  for (double spent = 0; count < FEWEST_SAMPLES || (count < MOST_SAMPLES && spent < enough_seconds);
       count++) {
    FW_TRY(take_sample(job, work, context, &samples[count]));
    spent += samples[count].seconds;
  }
  qsort(samples, (size_t)count, sizeof *samples, by_rate);
  *median = samples[count / 2];
  median->name = name;
  median->unit = unit;
  median->samples = count;
  return FW_OK;
}

struct stepping {
  struct fw_job *job;
  int64_t steps;
};

static fw_status take_steps(void *context, struct fw_timing *sample) {
  const struct stepping *stepping = context;
  fw_bands_rewind(&stepping->job->bands);
  for (struct fw_advance done = {0}; sample->steps < stepping->steps && !done.finished;) {
    FW_TRY(fw_job_advance(stepping->job, stepping->steps - sample->steps, &done));
    sample->steps += done.steps;
    sample->work += done.work;
  }
  return FW_OK;
}

fw_status fw_bench(struct fw_job *job, int64_t steps, struct fw_bench *bench) {
  if (!steps)
    steps = job->plan.bench_steps ? job->plan.bench_steps : job->plan.steps;
  *bench = (struct fw_bench){.job = job};
  FW_TRY(fw_job_create(job));
  FW_TRY(fw_job_begin(job, false));
  FW_TRY(take_median(job, job->solver->name, job->solver->work_unit, take_steps,
                     &(struct stepping){job, steps}, &bench->whole));
  return job->solver->bench_parts ? job->solver->bench_parts(job->self, bench) : FW_OK;
}

fw_status fw_bench_part(struct fw_bench *bench, const char *name, const char *unit, fw_sample_work *work,
                        void *context) {
  return take_median(bench->job, name, unit, work, context,
                     FW_APPEND(bench->job->arena, bench->parts, bench->part_count));
}
