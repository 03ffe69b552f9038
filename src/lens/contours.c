#include "lens/contours.h"

// An edge is named by its lower or left node: twice that node's index, and 1 more if it runs up.
struct tracer {
  int64_t columns, rows;
  struct lens_keys changes, edges;
};

static bool is_negative(const struct tracer *tracer, int64_t column, int64_t row) {
  return lens_keys_within(tracer->changes, row * tracer->columns, column + 1).count % 2;
}

// Walks each row beside the next, so the time is that of the changes and the crossings, not of the nodes.
static struct lens_keys crossed_edges(struct fw_arena *arena, const struct tracer *tracer) {
  int64_t *edges = NULL, count = 0;
  for (int64_t row = 0; row < tracer->rows; row++) {
    const int64_t start = row * tracer->columns;
    const struct lens_keys own = lens_keys_within(tracer->changes, start, tracer->columns);
    const struct lens_keys above =
        row + 1 < tracer->rows ? lens_keys_within(tracer->changes, start + tracer->columns, tracer->columns)
                               : own;
    const int64_t above_start = row + 1 < tracer->rows ? start + tracer->columns : start;
    for (int64_t i = 0, k = 0, column = 0; column < tracer->columns;) {
      i += i < own.count && own.keys[i] - start == column;
      k += k < above.count && above.keys[k] - above_start == column;
      const int64_t own_next = i < own.count ? own.keys[i] - start : tracer->columns;
      const int64_t above_next = k < above.count ? above.keys[k] - above_start : tracer->columns;
      if (own_next == column + 1 && own_next < tracer->columns)
        *FW_APPEND(arena, edges, count) = 2 * (start + column);
      if ((i + k) % 2)
        *FW_APPEND(arena, edges, count) = 2 * (start + column) + 1;
      column = (i + k) % 2 ? column + 1 : fw_max(column + 1, fw_min(own_next - 1, above_next));
    }
  }
  return (struct lens_keys){edges, count};
}

static struct lens_crossing crossing_at(const struct tracer *tracer, int64_t edge) {
  const int64_t column = edge / 2 % tracer->columns, row = edge / 2 / tracer->columns, up = edge % 2;
  return is_negative(tracer, column, row)
             ? (struct lens_crossing){0, {column, row}, {column + 1 - up, row + up}}
             : (struct lens_crossing){0, {column + 1 - up, row + up}, {column, row}};
}

static int64_t edge_between(const struct tracer *tracer, const int64_t a[2], const int64_t b[2]) {
  return 2 * (fw_min(a[1], b[1]) * tracer->columns + fw_min(a[0], b[0])) + (a[1] != b[1]);
}

// The next edge, going with the negative side on the left; -1 at the border. Where a cell's diagonal corners
// agree, it turns left, which keeps the negative ones apart.
static int64_t next_edge(const struct tracer *tracer, struct lens_crossing at) {
  const int64_t ahead_x = at.negative[1] - at.positive[1], ahead_y = at.positive[0] - at.negative[0];
  const int64_t left[2] = {at.negative[0] + ahead_x, at.negative[1] + ahead_y};
  const int64_t right[2] = {at.positive[0] + ahead_x, at.positive[1] + ahead_y};
  if (left[0] < 0 || left[0] >= tracer->columns || left[1] < 0 || left[1] >= tracer->rows)
    return -1;
  if (!is_negative(tracer, left[0], left[1]))
    return edge_between(tracer, at.negative, left);
  return is_negative(tracer, right[0], right[1]) ? edge_between(tracer, at.positive, right)
                                                 : edge_between(tracer, left, right);
}

void lens_trace_contours(struct fw_arena *arena, int64_t columns, int64_t rows, struct lens_keys changes,
                         struct lens_crossing **crossings, int64_t *count) {
  FW_LOCAL_ARENA(scratch);
  struct tracer tracer = {columns, rows, changes};
  tracer.edges = crossed_edges(&scratch, &tracer);
  struct lens_crossing *at = FW_NEW(&scratch, struct lens_crossing, tracer.edges.count);
  int64_t *next = FW_NEW(&scratch, int64_t, tracer.edges.count);
  bool *is_followed = FW_NEW(&scratch, bool, tracer.edges.count),
       *is_done = FW_NEW(&scratch, bool, tracer.edges.count);
#pragma omp parallel for if (tracer.edges.count > 1000)
  for (int64_t i = 0; i < tracer.edges.count; i++) {
    at[i] = crossing_at(&tracer, tracer.edges.keys[i]);
    const int64_t edge = next_edge(&tracer, at[i]);
    next[i] = edge < 0 ? -1 : lens_keys_below(tracer.edges, edge);
    if (edge >= 0)
      is_followed[next[i]] = true;
  }
  *crossings = NULL;
  *count = 0;
  int64_t line = 0;
  // Open lines first, from their starts; what is left is closed.
  for (int closed = 0; closed < 2; closed++)
    for (int64_t first = 0; first < tracer.edges.count; first++) {
      if (is_done[first] || is_followed[first] != closed)
        continue;
      for (int64_t i = first; i >= 0;) {
        struct lens_crossing *crossing = FW_APPEND(arena, *crossings, *count);
        *crossing = at[i];
        crossing->line = line;
        const bool is_back = is_done[i];
        is_done[i] = true;
        i = is_back ? -1 : next[i];
      }
      line++;
    }
}
