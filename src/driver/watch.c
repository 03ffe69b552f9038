#include "driver/watch.h"

#include "core/ranks.h"
#include "core/timers.h"

#include <math.h>
#include <signal.h>

static const double slow_disk_bytes_per_second = 1e8;

static volatile sig_atomic_t is_signalled;

static void note_signal(int number) {
  is_signalled = 1;
}

static void catch_signal(int number) {
  sigaction(number, &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
}

void fw_catch_checkpoint_signal(void) {
  catch_signal(SIGUSR1);
}

void fw_watch_start(struct fw_watch *watch, struct fw_limits limits, double state_bytes) {
  *watch = (struct fw_watch){.limits = limits,
                             .last_checkpoint = fw_now(),
                             .checkpoint_cost = state_bytes / slow_disk_bytes_per_second};
  catch_signal(SIGTERM);
  catch_signal(SIGINT);
}

static enum fw_verdict own_verdict(const struct fw_watch *watch) {
  const double now = fw_now();
  const double margin =
      2 * (watch->longest_step + watch->checkpoint_cost) + fmin(0.05 * watch->limits.wall_seconds, 30);
  if (is_signalled)
    return FW_SIGNALLED;
  if (now + margin >= watch->limits.wall_seconds)
    return FW_WALL_LIMIT;
  if (watch->steps >= watch->limits.steps)
    return FW_STEP_LIMIT;
  return now - watch->last_checkpoint >= watch->limits.checkpoint_seconds ? FW_CHECKPOINT_DUE : FW_GO_ON;
}

fw_status fw_watch_step(struct fw_watch *watch, int64_t steps, double seconds, enum fw_verdict *verdict) {
  watch->steps += steps;
  watch->longest_step = fmax(watch->longest_step, seconds);
  double gravest = own_verdict(watch);
  FW_TRY(fw_max_over_ranks(&gravest, 1));
  *verdict = (enum fw_verdict)gravest;
  return FW_OK;
}

void fw_watch_checkpoint(struct fw_watch *watch, double seconds) {
  watch->last_checkpoint = fw_now();
  watch->checkpoint_cost = fmax(watch->checkpoint_cost, seconds);
}

const char *fw_verdict_text(enum fw_verdict verdict) {
  return verdict == FW_SIGNALLED ? "a signal" : verdict == FW_WALL_LIMIT ? "the wall limit" : "--max-steps";
}
