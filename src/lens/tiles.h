// The tile tree's geometry, for the host and for both kinds of kernel.
//
// Square tiles of 512 down to 32 pixels are anchored to the whole map's pixel indices. Each holds, on 12 x 12
// Chebyshev nodes, the fields of the halos that are far from it: its parent's polynomial, plus the halos that
// were near for the parent. A leaf's pixels take its polynomial and add the halos that are still near.
#pragma once

#include "core/counts.h"
#include "lens/terms.h"

#include <stdbool.h>

enum {
  LENS_ORDER = 12,
  LENS_NODES = LENS_ORDER * LENS_ORDER,
  LENS_LEAF = 32,
  LENS_LEAF_PIXELS = LENS_LEAF * LENS_LEAF,
  LENS_MOST_LEVELS = 5,
};

// A halo is far at this many half-widths. With LENS_ORDER, that interpolates each halo's deflection to 8e-10
// and its Hessian to 9e-9 of their largest values on the tile.
#define LENS_FAR_FACTOR 4.0

struct lens_grid {
  int64_t columns, rows;
  double x0, dx, y0, dy;
};

struct lens_tile {
  double x, y, half_x, half_y;
};

// A tile reaches half a pixel beyond its outermost pixels, so that children halve their parent exactly.
FW_INLINE struct lens_tile lens_tile_at(const struct lens_grid *grid, int size, int64_t column, int64_t row) {
  struct lens_tile tile;
  tile.x = grid->x0 + ((double)(column * size) + 0.5 * (size - 1)) * grid->dx;
  tile.y = grid->y0 + ((double)(row * size) + 0.5 * (size - 1)) * grid->dy;
  tile.half_x = 0.5 * size * grid->dx;
  tile.half_y = 0.5 * size * grid->dy;
  return tile;
}

// Far means that the halo's complex singularities, at its centre and on its ellipse, keep their distance.
FW_INLINE bool lens_is_far(const struct lens_reach *halo, struct lens_tile tile) {
  const double dx = tile.x - halo->x, dy = tile.y - halo->y;
  const double x = dx * halo->cosine + dy * halo->sine, y = dy * halo->cosine - dx * halo->sine;
  const double half = tile.half_x > tile.half_y ? tile.half_x : tile.half_y;
  return halo->q2 * (x * x + halo->w2) + y * y >= half * half * halo->elliptic_limit &&
         x * x + y * y + halo->q2 * halo->w2 >= half * half * halo->round_limit;
}

// Sets of halos are bit masks in words of 32. No mask stands for all halos.
FW_INLINE int lens_mask_words(int halos) {
  return (halos + 31) / 32;
}

FW_INLINE uint32_t lens_mask_word(const uint32_t *mask, int word, int halos) {
  if (mask)
    return mask[word];
  return halos - 32 * word >= 32 ? UINT32_MAX : (1U << (halos - 32 * word)) - 1;
}

// A patch is the square of pixels this near to the one that is nearest a halo's centre.
enum { LENS_PATCH_RADIUS = 3 };

// Single pixels are named by keys that sort by leaf, then by row and column within the leaf.
FW_INLINE int64_t lens_pixel_key(const struct lens_grid *grid, int64_t column, int64_t row) {
  const int64_t leaf = row / LENS_LEAF * fw_divide_up(grid->columns, LENS_LEAF) + column / LENS_LEAF;
  return leaf * LENS_LEAF_PIXELS + row % LENS_LEAF * LENS_LEAF + column % LENS_LEAF;
}

FW_INLINE void lens_key_pixel(const struct lens_grid *grid, int64_t key, int64_t *column, int64_t *row) {
  const int64_t leaf = key / LENS_LEAF_PIXELS, across = fw_divide_up(grid->columns, LENS_LEAF);
  *column = leaf % across * LENS_LEAF + key % LENS_LEAF;
  *row = leaf / across * LENS_LEAF + key / LENS_LEAF % LENS_LEAF;
}

struct lens_keys {
  const int64_t *keys; // sorted
  int64_t count;
};

// How many keys are below this one.
FW_INLINE int64_t lens_keys_below(struct lens_keys list, int64_t key) {
  int64_t low = 0, high = list.count;
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    if (list.keys[middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// Those among the `span` keys from `first` on.
FW_INLINE struct lens_keys lens_keys_within(struct lens_keys list, int64_t first, int64_t span) {
  const int64_t start = lens_keys_below(list, first);
  list.count = lens_keys_below(list, first + span) - start;
  list.keys = list.count ? list.keys + start : list.keys;
  return list;
}
