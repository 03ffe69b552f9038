// unit_tests [PATTERN] runs all tests, or those whose names match.
#include "tests/unit/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_TESTS = 1024 };

static struct CMUnitTest tests[MOST_TESTS];
static size_t test_count;

static int set_up(void **state) {
  static struct fw_arena arena;
  *state = &arena;
  srand48(1);
  return 0;
}

static int tear_down(void **state) {
  fw_arena_free(*state);
  return 0;
}

void register_test(const char *name, CMUnitTestFunction function) {
  if (test_count == MOST_TESTS)
    abort();
  tests[test_count++] = (struct CMUnitTest){name, function, set_up, tear_down, NULL};
}

_Noreturn void fail_at(const char *file, int line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vprint_error(format, arguments);
  va_end(arguments);
  print_error("\n");
  _fail(file, line);
  abort();
}

double random_between(double low, double high) {
  return low + (high - low) * drand48();
}

int64_t random_below(int64_t limit) {
  return (int64_t)random_between(0, (double)limit);
}

int open_all_devices(struct fw_arena *arena, struct fw_device devices[FW_CUDA + 1]) {
  static const char *const sets[] = {"baseline", "avx2", "avx512"};
  int count = 0;
  for (int i = 0; i < 3; i++) {
    setenv("FIELDWORK_CPU", sets[i], 1);
    count += fw_device_open(&devices[count], arena, FW_CPU_DEVICE) == FW_OK;
  }
  unsetenv("FIELDWORK_CPU");
  assert_ok(fw_device_open(&devices[count], arena, FW_ANY_DEVICE));
  return count + devices[count].is_gpu;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  return remove(path);
}

int main(int argc, char **argv) {
  char folder[] = "/tmp/fieldwork-unit-XXXXXX";
  if (!mkdtemp(folder) || chdir(folder) != 0)
    return 1;
  if (argc > 1)
    cmocka_set_test_filter(argv[1]);
  const int failures = _cmocka_run_group_tests("unit", tests, test_count, NULL, NULL);
  nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  return failures != 0;
}
