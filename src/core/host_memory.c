#include "core/device.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// What follows `prefix` on the first line that has it, or "".
static const char *read_after(const char *path, const char *prefix, char line[PATH_MAX]) {
  FILE *file = fopen(path, "r");
  bool found = false;
  while (file && !found && fgets(line, PATH_MAX, file))
    found = strncmp(line, prefix, strlen(prefix)) == 0;
  if (file)
    fclose(file);
  if (!found)
    return "";
  line[strcspn(line, "\n")] = 0;
  return line + strlen(prefix);
}

static double read_limit(const char *path, const char *prefix) {
  char line[PATH_MAX];
  const double limit = strtod(read_after(path, prefix, line), NULL);
  return limit > 0 ? limit : HUGE_VAL;
}

// Slurm sets a job's limit on a control group some levels above the task's own.
static double control_group_limit(void) {
  char line[PATH_MAX], group[PATH_MAX], path[PATH_MAX + 32];
  snprintf(group, sizeof group, "%s/", read_after("/proc/self/cgroup", "0::", line));
  double limit = HUGE_VAL;
  for (char *slash = strrchr(group, '/'); slash; slash = strrchr(group, '/')) {
    *slash = 0;
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group);
    limit = fmin(limit, read_limit(path, ""));
  }
  return limit;
}

double fw_free_host_bytes(void) {
  return fmin(1024 * read_limit("/proc/meminfo", "MemAvailable:"), control_group_limit());
}
