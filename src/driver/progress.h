// How far a run is: a bar on a terminal, a line now and then in a log.
#pragma once

#include <stdbool.h>

// Starts zeroed.
struct fw_progress {
  double first_time, first_fraction, last_shown;
  bool has_started, is_terminal, has_bar;
};

void fw_progress_show(struct fw_progress *progress, double fraction);

// Clears the bar, before other lines are printed.
void fw_progress_end(struct fw_progress *progress);
