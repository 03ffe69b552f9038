// How a run starts in its folder. Collective.
#pragma once

#include "driver/checkpoint.h"
#include "driver/run.h"

enum fw_start { FW_AFRESH, FW_FROM_CHECKPOINT, FW_EXTENDING, FW_ALREADY_COMPLETE };

// Refuses all that can be refused about the folder, and changes nothing in it.
fw_status fw_choose_start(struct fw_job *job, const struct fw_run_options *options, enum fw_start *start);

// Brings the folder and a created solver to the point of the first step. `earlier` comes from the checkpoint.
fw_status fw_make_start(struct fw_job *job, enum fw_start start, struct fw_totals *earlier);
