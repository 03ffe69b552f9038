#include "core/device.h"

#include "core/ranks.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

// What follows `mark` on the first line that has it, or "".
static const char *read_after(const char *path, const char *mark, char line[PATH_MAX]) {
  FILE *file = fopen(path, "r");
  const char *found = NULL;
  while (file && !found && fgets(line, PATH_MAX, file))
    found = strstr(line, mark);
  if (file)
    fclose(file);
  if (!found)
    return "";
  line[strcspn(line, "\n")] = 0;
  return found + strlen(mark);
}

static double read_limit(const char *path, const char *mark) {
  char line[PATH_MAX];
  const double limit = strtod(read_after(path, mark, line), NULL);
  return limit > 0 ? limit : HUGE_VAL;
}

// Slurm sets a job's limit on a control group some levels above the task's own. `controller` marks the
// group's line in /proc/self/cgroup, and `root` is where its hierarchy is mounted.
static double control_group_limit(const char *controller, const char *root, const char *name) {
  char line[PATH_MAX], group[PATH_MAX], path[PATH_MAX + 64];
  snprintf(group, sizeof group, "%s/", read_after("/proc/self/cgroup", controller, line));
  double limit = HUGE_VAL;
  for (char *slash = strrchr(group, '/'); slash; slash = strrchr(group, '/')) {
    *slash = 0;
    snprintf(path, sizeof path, "%s%s/%s", root, group, name);
    limit = fmin(limit, read_limit(path, ""));
  }
  return limit;
}

double fw_free_host_bytes(void) {
  return fmin(1024 * read_limit("/proc/meminfo", "MemAvailable:"),
              fmin(control_group_limit("0::", "/sys/fs/cgroup", "memory.max"),
                   control_group_limit(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes")));
}

double fw_host_bytes_of_rank(void) {
  struct rlimit data = {RLIM_INFINITY}, addresses = {RLIM_INFINITY};
  getrlimit(RLIMIT_DATA, &data);
  getrlimit(RLIMIT_AS, &addresses);
  return fmin(fw_free_host_bytes() / fw_ranks_on_host(),
              fmin((double)data.rlim_cur, (double)addresses.rlim_cur));
}
