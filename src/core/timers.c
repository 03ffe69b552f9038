#include "core/timers.h"

#include <time.h>

static double program_start, phase_start, spent[FW_PHASES];
static enum fw_phase current = FW_SETUP;

double fw_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec - program_start;
}

__attribute__((constructor)) static void start_clock(void) {
  program_start = fw_now();
}

enum fw_phase fw_enter_phase(enum fw_phase phase) {
  const enum fw_phase previous = current;
  const double now = fw_now();
  spent[previous] += now - phase_start;
  phase_start = now;
  current = phase;
  return previous;
}

void fw_add_to_phase(enum fw_phase phase, double seconds) {
  spent[phase] += seconds;
}

double fw_phase_seconds(enum fw_phase phase) {
  fw_enter_phase(current);
  return spent[phase];
}
