#include "driver/progress.h"

#include "core/log.h"
#include "core/timers.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

void fw_progress_show(struct fw_progress *progress, double fraction) {
  const double now = fw_now();
  if (!progress->has_started)
    *progress = (struct fw_progress){now, fraction, now, .has_started = true};
  const double elapsed = now - progress->first_time;
  if (!fw_is_speaking() || now - progress->last_shown < 0.2 || fraction <= progress->first_fraction)
    return;
  const bool is_terminal = isatty(STDOUT_FILENO);
  if (!is_terminal && now - progress->last_shown < fmin(fmax(0.25 * elapsed, 10), 600))
    return;
  progress->last_shown = now;
  const struct fw_label left =
      fw_seconds_label(ceil(elapsed * (1 - fraction) / (fraction - progress->first_fraction)));
  if (!is_terminal) {
    fw_say("%5.1f%% done, about %s left", 100 * fraction, left.text);
    return;
  }
  static const char full[] = "##############################";
  printf("\r[%-30.*s] %5.1f%%, about %s left\033[K", (int)(30 * fraction), full, 100 * fraction, left.text);
  fflush(stdout);
  progress->has_bar = true;
}

void fw_progress_end(struct fw_progress *progress) {
  if (progress->has_bar) {
    fputs("\r\033[K", stdout);
    fflush(stdout);
  }
  progress->has_bar = false;
}
