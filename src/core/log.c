#include "core/log.h"

#include "core/ranks.h"

#include <stdarg.h>
#include <stdio.h>

static bool is_quiet;

void fw_set_quiet(bool quiet) {
  is_quiet = quiet;
}

bool fw_is_speaking(void) {
  return !is_quiet && fw_rank() == 0;
}

void fw_say(const char *format, ...) {
  if (!fw_is_speaking())
    return;
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
  putchar('\n');
  fflush(stdout);
}

void fw_warn(const char *format, ...) {
  if (fw_rank() != 0)
    return;
  char text[FW_MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  fprintf(stderr, "warning: %s\n", text);
}

struct fw_label fw_bytes_label(double bytes) {
  static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
  int unit = 0;
  for (; bytes >= 999.5 && unit < 5; unit++)
    bytes /= 1000;
  struct fw_label label;
  snprintf(label.text, sizeof label.text, "%.3g %s", bytes, units[unit]);
  return label;
}

struct fw_label fw_seconds_label(double seconds) {
  struct fw_label label;
  const long whole = (long)seconds;
  if (seconds < 0.9995)
    snprintf(label.text, sizeof label.text, "%.3g ms", seconds * 1e3);
  else if (seconds < 120)
    snprintf(label.text, sizeof label.text, "%.3g s", seconds);
  else if (seconds < 3600)
    snprintf(label.text, sizeof label.text, "%d min %02d s", (int)(whole / 60), (int)(whole % 60));
  else
    snprintf(label.text, sizeof label.text, "%d h %02d min", (int)(whole / 3600), (int)(whole / 60 % 60));
  return label;
}
