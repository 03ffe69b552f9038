// How functions report failure. The message of the latest failure is kept for main to print.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// The values are the program's exit statuses.
typedef enum { FW_OK = 0, FW_FAILED = 1, FW_BAD_INPUT = 2, FW_STOPPED = 75 } fw_status;

enum { FW_MESSAGE_BYTES = 2048 };

#define FW_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// Passes a failure up to the caller.
#define FW_TRY(call)                                                                                         \
  do {                                                                                                       \
    const fw_status tried_ = (call);                                                                         \
    if (tried_ != FW_OK)                                                                                     \
      return tried_;                                                                                         \
  } while (0)

// Something went wrong while running, on this rank at least.
#define fw_fail(...) (fw_set_message(__VA_ARGS__), FW_FAILED)

// The user's input is wrong. Every rank must reach the same verdict: see fw_agree.
#define fw_refuse(...) (fw_set_message(__VA_ARGS__), FW_BAD_INPUT)

// The arguments may include fw_message(), to put a place in front of it.
void fw_set_message(const char *format, ...) FW_PRINTF(1);
const char *fw_message(void);

#ifdef __cplusplus
}
#endif
