#include "io/ranges.h"

#include <math.h>

struct range {
  double from, to;
  int64_t count;
  bool is_logarithmic;
};

static struct range range_of(const struct fw_node *item) {
  if (item->kind != FW_MAP)
    return (struct range){item->number, item->number, 1};
  return (struct range){fw_number(item, "from"), fw_number(item, "to"), fw_integer(item, "count"),
                        fw_word(item, "spacing") == 1};
}

// The ends are exact, and so is a zero between opposite ends.
static double value_at(struct range range, int64_t index) {
  const double from = range.from, to = range.to, done = (double)index,
               left = (double)(range.count - 1 - index);
  if (done == 0 || left == 0)
    return done == 0 ? from : to;
  const double value = range.is_logarithmic ? from * pow(to / from, done / (done + left))
                                            : (from * left + to * done) / (done + left);
  return fmin(fmax(value, fmin(from, to)), fmax(from, to));
}

int64_t fw_count_values(const struct fw_node *given, const char *path) {
  const struct fw_node *list = fw_find(given, path);
  int64_t count = 0;
  for (int64_t i = 0; list && i < list->count; i++)
    count += range_of(list->items[i]).count;
  return count;
}

fw_status fw_read_values(struct fw_arena *arena, const struct fw_node *given, const char *path,
                         double **values, int64_t *count) {
  const struct fw_node *list = fw_find(given, path);
  *count = fw_count_values(given, path);
  double *next = *values = FW_NEW(arena, double, *count);
  for (int64_t i = 0; list && i < list->count; i++) {
    const struct range range = range_of(list->items[i]);
    if (range.is_logarithmic && range.from * range.to <= 0)
      return fw_refuse("%s: %s cannot reach or cross 0 with spacing: log", list->items[i]->place, path);
    for (int64_t index = 0; index < range.count; index++)
      *next++ = value_at(range, index);
  }
  return FW_OK;
}
