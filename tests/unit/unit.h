// cmocka, with tests that register themselves: TEST(name) {...}. Each has an `arena`, and a scratch folder as
// its working directory. MPI is not started, so the library acts as a single rank.
#pragma once

#include "core/device.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <string.h>

void register_test(const char *name, CMUnitTestFunction function);

#define TEST(name)                                                                                           \
  static void name(struct fw_arena *arena);                                                                  \
  static void run_##name(void **state) {                                                                     \
    name(*state);                                                                                            \
  }                                                                                                          \
  __attribute__((constructor)) static void register_##name(void) {                                           \
    register_test(#name, run_##name);                                                                        \
  }                                                                                                          \
  static void name(struct fw_arena *arena)

// As cmocka's fail_msg, but known not to return.
_Noreturn void fail_at(const char *file, int line, const char *format, ...) FW_PRINTF(3);
#define REQUIRE(condition, ...) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))

#define assert_ok(call) REQUIRE((call) == FW_OK, "%s: %s", #call, fw_message())
#define assert_status(call, status, part_of_message)                                                         \
  REQUIRE((call) == (status) && strstr(fw_message(), part_of_message),                                       \
          "%s should end with '%s'; the message is '%s'", #call, part_of_message, fw_message())
#define assert_refused(call, part_of_message) assert_status(call, FW_BAD_INPUT, part_of_message)
#define assert_near(value, expected, tolerance)                                                              \
  REQUIRE(fabs((double)(value) - (double)(expected)) <= (tolerance), "%s is %.17g, not %.17g", #value,       \
          (double)(value), (double)(expected))

// Seeded afresh for each test.
double random_between(double low, double high);
int64_t random_below(int64_t limit);

// Opens each instruction set that runs here, and the GPU if there is one. Returns how many.
int open_all_devices(struct fw_arena *arena, struct fw_device devices[FW_CUDA + 1]);
