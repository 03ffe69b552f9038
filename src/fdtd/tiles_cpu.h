// Shares the rows of a slab among the threads, as one tile in y and z for each.
#pragma once

#include "fdtd/row_cpu.h"

#include <omp.h>

enum {
  VECTORS_WORTH_THREADS = 1000,
  VECTORS_WORTH_A_THREAD = 200,
  CACHED_BYTES = 3000000, // of a tile that mostly stays in its core's cache from pass to pass
  SHEET_BYTES = 650000,   // two of them must stay there
  FEWEST_ROWS = 16,
};

// What a row adds to its time in a layer or where all its cells have poles, and what each row along a face
// between two tiles adds to theirs.
static const double layer_weight = 0.5, pole_weight = 1, face_weight = 2;

struct fdtd_tiling {
  int threads, counts[3];
  int *cuts[3];
  int column_rows;
  bool is_cached; // and cut along z alone: so all work on a plane is best left to one thread
};

struct box {
  int first[3], end[3];
};

// The second step needs the first one's E in a layer of ghosts, unless a joined slab sends it.
FW_INLINE struct box stepped_box(const struct fdtd_layout *layout) {
  struct box box;
  FDTD_EACH (axis, 3) {
    box.first[axis] = (int)fw_max(layout->own_first[axis] - !(axis == 2 && layout->is_joined[0]), 0);
    box.end[axis] =
        (int)fw_min(layout->own_end[axis] + !(axis == 2 && layout->is_joined[1]), layout->size[axis]);
  }
  return box;
}

static void count_tiles(const struct box *box, struct fdtd_tiling *tiling) {
  double least = HUGE_VAL;
  for (int across = 1; across <= tiling->threads; across++) {
    const int along = tiling->threads / across;
    const double rows = ceil((double)(box->end[1] - box->first[1]) / across),
                 planes = ceil((double)(box->end[2] - box->first[2]) / along);
    const double cost = rows * planes + face_weight * (rows * (along > 1) + planes * (across > 1));
    if (cost < (across > 1 && tiling->is_cached ? 0.8 : 1) * least) {
      least = cost;
      tiling->counts[1] = across;
      tiling->counts[2] = along;
    }
  }
  tiling->is_cached &= tiling->counts[1] == 1;
}

static int *cut_evenly(struct fw_arena *arena, const struct fdtd_layout *layout,
                       const struct fdtd_listed *dispersive, int axis, int count) {
  FW_LOCAL_ARENA(own);
  const struct box box = stepped_box(layout);
  double *weights = FW_NEW(&own, double, layout->size[axis]), total = 0, below = 0;
  const double of_segment = pole_weight * FDTD_SEGMENT / stepped_width(layout) / layout->size[3 - axis];
  for (int64_t i = 0; i < dispersive->count; i++) {
    const struct fdtd_special *special = (const struct fdtd_special *)dispersive->list + i;
    weights[axis == 1 ? special->y : special->z] += of_segment;
  }
  for (int i = box.first[axis]; i < box.end[axis]; i++)
    total += weights[i] += 1 + layer_weight * fdtd_is_in_layer(&layout->layers[axis], i);
  int *cuts = FW_NEW(arena, int, count + 1), at = box.first[axis];
  for (int i = 0; i <= count; i++) {
    while (at < box.end[axis] && below + weights[at] / 2 < total * i / count)
      below += weights[at++];
    cuts[i] = at;
  }
  return cuts;
}

static fw_status tile(const struct fw_device *device, const struct fdtd_layout *layout,
                      const struct fdtd_errands *errands, const struct fdtd_tiling **result) {
  struct fdtd_tiling *tiling = FW_NEW(device->arena, struct fdtd_tiling, 1);
  const int64_t vectors =
      (int64_t)stepped_width(layout) / FW_LANES * layout->size[1] * layout->size[2] * layout->parts;
  tiling->threads = vectors < VECTORS_WORTH_THREADS || layout->is_flat[2]
                        ? 1
                        : (int)fw_min(omp_get_max_threads(), vectors / VECTORS_WORTH_A_THREAD);
  tiling->is_cached = layout->parts * layout->part * (int64_t)sizeof(real) / tiling->threads < CACHED_BYTES;
  tiling->column_rows = (int)fw_max(SHEET_BYTES / (layout->row * (int64_t)sizeof(real)), FEWEST_ROWS);
  const struct box box = stepped_box(layout);
  count_tiles(&box, tiling);
  for (int axis = 1; axis < 3; axis++)
    tiling->cuts[axis] = cut_evenly(device->arena, layout, &errands->dispersive, axis, tiling->counts[axis]);
  *result = tiling;
  return FW_OK;
}

FW_INLINE struct box box_of_tile(const struct fdtd_tiling *tiling, int tile) {
  const int j = tile % tiling->counts[1], k = tile / tiling->counts[1];
  return (struct box){{0, tiling->cuts[1][j], tiling->cuts[2][k]},
                      {0, tiling->cuts[1][j + 1], tiling->cuts[2][k + 1]}};
}
