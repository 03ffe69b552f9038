// Marching squares on the signs of a grid, which are held as the places where they change.
#pragma once

#include "core/arena.h"
#include "lens/tiles.h"

// An edge that a contour crosses, between a negative node and its positive neighbour.
struct lens_crossing {
  int64_t line;
  int64_t negative[2], positive[2]; // column and row
};

// `changes` holds row * columns + column for each node whose sign differs from its left neighbour's, and for
// each negative node of the first column. The crossings come in order along each line; a closed one repeats
// its first.
void lens_trace_contours(struct fw_arena *arena, int64_t columns, int64_t rows, struct lens_keys changes,
                         struct lens_crossing **crossings, int64_t *count);
