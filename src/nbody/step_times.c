#include "nbody/step_times.h"

#include "core/log.h"

#include <math.h>
#include <stdlib.h>

#define GROUP "/timing/steps"

void nbody_note_step_time(struct nbody_step_times *times, double seconds) {
  if (fmod(times->offered++, exp2(times->halvings)) != 0)
    return;
  if (times->count == NBODY_MOST_TIMES) {
    for (int i = 0; i < NBODY_MOST_TIMES / 2; i++)
      times->seconds[i] = times->seconds[2 * i];
    times->count /= 2;
    times->halvings++;
  }
  times->seconds[(int)times->count++] = seconds;
}

static int rising(const void *first, const void *second) {
  const double a = *(const double *)first, b = *(const double *)second;
  return (a > b) - (a < b);
}

struct statistics {
  double mean, median, std, min, max;
};

static struct statistics add_statistics(struct fw_contents *results, const char *name, double *values,
                                        int count) {
  qsort(values, (size_t)count, sizeof *values, rising);
  struct statistics found = {0, (values[(count - 1) / 2] + values[count / 2]) / 2, 0, values[0],
                             values[count - 1]};
  for (int i = 0; i < count; i++)
    found.mean += values[i] / count;
  for (int i = 0; i < count; i++)
    found.std += (values[i] - found.mean) * (values[i] - found.mean) / count;
  found.std = sqrt(found.std);
  const char *const kinds[] = {"mean", "median", "std", "min", "max"};
  const double numbers[] = {found.mean, found.median, found.std, found.min, found.max};
  for (int i = 0; i < 5; i++)
    fw_add_number(results, GROUP, fw_format(results->arena, "%s_%s", name, kinds[i]), numbers[i]);
  return found;
}

// Of factor * duration^power, and of its logarithm.
static struct statistics add_quantity(struct fw_contents *results, const struct nbody_step_times *times,
                                      const char *name, double factor, double power) {
  const int count = (int)times->count;
  double *values = FW_NEW(results->arena, double, count), *logarithms = FW_NEW(results->arena, double, count);
  for (int i = 0; i < count; i++) {
    values[i] = factor * pow(times->seconds[i], power);
    logarithms[i] = log10(values[i]);
  }
  add_statistics(results, fw_format(results->arena, "log10_%s", name), logarithms, count);
  return add_statistics(results, name, values, count);
}

void nbody_describe_step_times(const struct nbody_step_times *times, int64_t bodies,
                               struct fw_contents *results) {
  fw_add_integer(results, GROUP, "samples", (int64_t)times->count);
  if (times->count == 0)
    return;
  const struct statistics duration = add_quantity(results, times, "duration", 1, 1);
  add_quantity(results, times, "steps_per_second", 1, -1);
  const double squertz = add_quantity(results, times, "squertz", (double)bodies * (double)bodies, -1).median;
  fw_add_number(results, GROUP, "squertz", squertz);
  fw_add_number(results, GROUP, "variability", duration.std / duration.median);
  fw_say("a step took %s (median; variability %.2g): %.3g squertz", fw_seconds_label(duration.median).text,
         duration.std / duration.median, squertz);
}
