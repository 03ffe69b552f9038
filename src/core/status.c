#include "core/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[FW_MESSAGE_BYTES];

void fw_set_message(const char *format, ...) {
  char text[FW_MESSAGE_BYTES] = "";
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  memcpy(message, text, sizeof message);
}

const char *fw_message(void) {
  return message;
}
