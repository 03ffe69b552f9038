#include "lens/centres.h"

#include <math.h>
#include <stdlib.h>

// It may lie off the grid, though not by far.
static int64_t nearest_node(double at, double first, double step, int64_t count) {
  return llround(fmin(fmax((at - first) / step, -2 * LENS_LEAF), (double)(count + 2 * LENS_LEAF)));
}

static bool is_on_grid(const struct lens_grid *grid, int64_t column, int64_t row) {
  return column >= 0 && column < grid->columns && row >= 0 && row < grid->rows;
}

static int by_value(const void *first, const void *second) {
  const int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
  return (a > b) - (a < b);
}

static struct lens_keys each_once(int64_t *keys, int64_t count) {
  qsort(keys, (size_t)count, sizeof *keys, by_value);
  int64_t kept = 0;
  for (int64_t i = 0; i < count; i++)
    if (kept == 0 || keys[i] != keys[kept - 1])
      keys[kept++] = keys[i];
  return (struct lens_keys){keys, kept};
}

struct lens_keys lens_patch_pixels(struct fw_arena *arena, struct lens_terms terms,
                                   const struct lens_grid *grid) {
  enum { SIDE = 2 * LENS_PATCH_RADIUS + 1 };
  int64_t *keys = FW_NEW(arena, int64_t, (int64_t)terms.count * SIDE * SIDE), count = 0;
  for (const struct lens_term *term = terms.terms; term < terms.terms + terms.count; term++) {
    const int64_t left = nearest_node(term->reach.x, grid->x0, grid->dx, grid->columns) - LENS_PATCH_RADIUS;
    const int64_t bottom = nearest_node(term->reach.y, grid->y0, grid->dy, grid->rows) - LENS_PATCH_RADIUS;
    for (int i = 0; i < SIDE * SIDE && lens_has_centre(term); i++)
      if (is_on_grid(grid, left + i % SIDE, bottom + i / SIDE))
        keys[count++] = lens_pixel_key(grid, left + i % SIDE, bottom + i / SIDE);
  }
  return each_once(keys, count);
}

int64_t lens_count_singular_pixels(struct lens_terms terms, const struct lens_grid *grid, const double *x,
                                   const double *y) {
  FW_LOCAL_ARENA(arena);
  int64_t *keys = FW_NEW(&arena, int64_t, terms.count), count = 0;
  for (const struct lens_term *term = terms.terms; term < terms.terms + terms.count; term++) {
    const int64_t column = nearest_node(term->reach.x, grid->x0, grid->dx, grid->columns);
    const int64_t row = nearest_node(term->reach.y, grid->y0, grid->dy, grid->rows);
    if (lens_is_singular(term) && is_on_grid(grid, column, row) && x[column] == term->reach.x &&
        y[row] == term->reach.y)
      keys[count++] = lens_pixel_key(grid, column, row);
  }
  return each_once(keys, count).count;
}
