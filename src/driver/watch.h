// Decides between steps whether to go on, checkpoint or stop: by signals, the wall limit and a step limit.
#pragma once

#include "core/status.h"

#include <stdint.h>

struct fw_limits {
  double wall_seconds, checkpoint_seconds;
  int64_t steps;
};

struct fw_watch {
  struct fw_limits limits;
  int64_t steps; // of this invocation
  double longest_step, last_checkpoint;
  double checkpoint_cost; // in seconds: the longest so far, or a guess
};

enum fw_verdict { FW_GO_ON, FW_CHECKPOINT_DUE, FW_STEP_LIMIT, FW_WALL_LIMIT, FW_SIGNALLED };

// Call it first of all: SIGUSR1 would otherwise end the process.
void fw_catch_checkpoint_signal(void);

// SIGTERM and SIGINT end the process at once until there is something to save.
void fw_watch_start(struct fw_watch *watch, struct fw_limits limits, double state_bytes);

// Collective.
fw_status fw_watch_step(struct fw_watch *watch, int64_t steps, double seconds, enum fw_verdict *verdict);
void fw_watch_checkpoint(struct fw_watch *watch, double seconds);

// Why a verdict stops the run.
const char *fw_verdict_text(enum fw_verdict verdict);
