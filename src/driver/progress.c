#include "driver/progress.h"

#include "core/log.h"
#include "core/timers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// mpirun hands its ranks a terminal even when it writes to a log itself.
static bool writes_to_terminal(void) {
  char link[64], target[16] = "";
  snprintf(link, sizeof link, "/proc/%d/fd/1", getppid());
  return isatty(STDOUT_FILENO) &&
         (!getenv("OMPI_COMM_WORLD_SIZE") ||
          (readlink(link, target, sizeof target - 1) > 0 && strstr(target, "/dev/pts/")));
}

void fw_progress_show(struct fw_progress *progress, double fraction) {
  const double now = fw_now();
  if (!progress->has_started)
    *progress = (struct fw_progress){now, fraction, now, .has_started = true, writes_to_terminal()};
  const double elapsed = now - progress->first_time;
  const double pause = progress->is_terminal ? 0.2 : fmin(fmax(0.25 * elapsed, 10), 600);
  if (!fw_is_speaking() || now - progress->last_shown < pause || fraction <= progress->first_fraction)
    return;
  progress->last_shown = now;
  const struct fw_label left =
      fw_seconds_label(ceil(elapsed * (1 - fraction) / (fraction - progress->first_fraction)));
  if (!progress->is_terminal) {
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
