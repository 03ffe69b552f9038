// Lines for the user, printed by rank 0 alone. Never put a collective call in the arguments.
#pragma once

#include "core/status.h"

#include <stdbool.h>

// One line on standard output, unless quiet.
void fw_say(const char *format, ...) FW_PRINTF(1);

// One line on standard error, quiet or not.
void fw_warn(const char *format, ...) FW_PRINTF(1);

void fw_set_quiet(bool quiet);

// Whether fw_say prints on this rank.
bool fw_is_speaking(void);

// A quantity as people write it: "940 MB", "3.2 ms", "2 h 05 min". Print `.text`.
struct fw_label {
  char text[32];
};
struct fw_label fw_bytes_label(double bytes);
struct fw_label fw_seconds_label(double seconds);
