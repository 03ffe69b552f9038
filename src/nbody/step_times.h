// How long steps take, and the rates that follow.
#pragma once

#include "io/contents.h"

enum { NBODY_MOST_TIMES = 2048 };

// A sample is the mean over one stride. When the list is full every other one goes, and they are taken half
// as often. All are doubles, to be checkpointed as one array; start zeroed.
struct nbody_step_times {
  double offered, halvings, count;
  double seconds[NBODY_MOST_TIMES];
};

void nbody_note_step_time(struct nbody_step_times *times, double seconds);

// Adds attributes to /timing/steps, and says the chief ones.
void nbody_describe_step_times(const struct nbody_step_times *times, int64_t bodies,
                               struct fw_contents *results);
