// checkpoint.h5: the solver's state, its sheets' progress, its series and the run's totals. Collective.
#pragma once

#include "core/timers.h"
#include "driver/solver.h"

// Of a run so far, over all its invocations.
struct fw_totals {
  double work;
  double seconds[FW_PHASES + 1]; // on the slowest rank: each phase, then the wall time
};

fw_status fw_checkpoint_save(struct fw_job *job, const struct fw_totals *totals);

// `files` is how many files of the run folder had been claimed by then.
fw_status fw_checkpoint_restore(struct fw_job *job, struct fw_totals *totals, int64_t *files);
