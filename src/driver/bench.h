// Times a planned job's computation alone, with the code that a run uses. Collective.
#pragma once

#include "driver/solver.h"

// The sample of median rate, on the slowest rank.
struct fw_timing {
  const char *name, *unit;
  double seconds, work;
  double exchange_seconds;
  int64_t steps, samples;
};

struct fw_bench {
  struct fw_job *job;
  struct fw_timing whole;
  struct fw_timing *parts; // the solver's own
  int64_t part_count;
};

// A sample is `steps` steps; with 0, as many as the plan says.
fw_status fw_bench(struct fw_job *job, int64_t steps, struct fw_bench *bench);

// Does one sample's work, or puts it on the device, and adds its amount to sample->work.
typedef fw_status fw_sample_work(void *context, struct fw_timing *sample);

// For a solver's `bench_parts`.
fw_status fw_bench_part(struct fw_bench *bench, const char *name, const char *unit, fw_sample_work *work,
                        void *context);
