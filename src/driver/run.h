// Takes a planned job to its results, or to a checkpoint and FW_STOPPED. Collective.
#pragma once

#include "driver/solver.h"
#include "driver/watch.h"

struct fw_run_options {
  const char *folder;
  bool resume, overwrite;
  struct fw_limits limits;
};

fw_status fw_run(struct fw_job *job, const struct fw_run_options *options);
