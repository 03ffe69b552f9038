// Times a planned job's computation alone, with the code that a run uses. Collective.
#pragma once

#include "driver/solver.h"

// Medians over the samples, on the slowest rank.
struct fw_bench {
  double seconds, work;
  double exchange_seconds;
  int64_t steps, samples;
};

// A sample is `steps` steps; with 0, as many as the plan says.
fw_status fw_bench(struct fw_job *job, int64_t steps, struct fw_bench *bench);
