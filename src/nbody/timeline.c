#include "nbody/timeline.h"

#include "core/counts.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

struct nbody_timeline nbody_timeline_of(double period, double end) {
  const double periods = end / period, nearest = round(periods);
  const bool is_whole = fabs(periods - nearest) <= 16 * DBL_EPSILON * periods;
  return (struct nbody_timeline){period, end, (int64_t)(is_whole ? nearest : floor(periods)), !is_whole};
}

bool nbody_has_ended(const struct nbody_timeline *timeline, struct nbody_mark mark) {
  return mark.passed >= timeline->whole && (!timeline->has_rest || mark.time >= timeline->end);
}

// Three periods of 0.1 end at 0.3, as a run that was meant to end there does.
static double time_of(const struct nbody_timeline *timeline, int64_t point) {
  if (point == timeline->whole && !timeline->has_rest)
    return timeline->end;
  const double product = (double)point * timeline->period;
  char text[32];
  strfromd(text, sizeof text, "%.11e", product);
  const double shorter = strtod(text, NULL);
  return fabs(shorter - product) <= 2 * DBL_EPSILON * product ? shorter : product;
}

struct nbody_leg nbody_next_leg(const struct nbody_timeline *timeline, struct nbody_mark from, int64_t most) {
  if (from.passed >= timeline->whole)
    return (struct nbody_leg){1, timeline->end - from.time, {timeline->end, from.passed, true}};
  const int64_t pieces = from.is_between ? 1 : fw_min(most, timeline->whole - from.passed);
  const struct nbody_mark end = {time_of(timeline, from.passed + pieces), from.passed + pieces};
  return (struct nbody_leg){pieces, from.is_between ? end.time - from.time : timeline->period, end};
}
