// Two steps in one pass over memory, on the CPU. A thread takes some rows through a run of planes; the first
// step goes to a ring of three planes that stays in its cache, and the second follows one plane behind.
#pragma once

#include "fdtd/processor.h"
#include "fdtd/sites.h"

#include <omp.h>

enum {
  RING_PLANES = 3,
  RIM_ROWS = 3,
  ROWS_AHEAD = 2,
  CACHED_BYTES = 20000000,
  RING_BYTES = 400000,
  FEWEST_ROWS = 8,
  CELLS_WORTH_THREADS = 20000
};

struct fdtd_tiling {
  int rows, tiles; // along y
  int threads;
  bool streams; // the result will not stay in the cache anyway
  int64_t ring_row, ring;
  real *rings;
};

// Psi is NULL along an axis where the row has none.
struct row {
  real *fields, *psi[3];
};

struct tile {
  const struct fdtd_layout *layout;
  real *from, *to, *ring;
  int64_t ring_row, ring_plane;
  int first[3], end[3];
  bool streams;
};

static fw_status tile(const struct fw_device *device, const struct fdtd_layout *layout,
                      struct fdtd_tiling **result) {
  struct fdtd_tiling *tiling = *result = FW_NEW(device->arena, struct fdtd_tiling, 1);
  const int rows = layout->own_end[1] - layout->own_first[1];
  const int64_t most = fw_max(RING_BYTES / (RING_PLANES * layout->row * (int64_t)sizeof(real)), FEWEST_ROWS);
  const bool is_small = (int64_t)layout->size[0] * layout->size[1] * layout->size[2] < CELLS_WORTH_THREADS;
  tiling->threads = is_small ? 1 : omp_get_max_threads();
  tiling->streams = layout->parts * layout->part * (int64_t)sizeof(real) > CACHED_BYTES;
  tiling->tiles = (int)fw_divide_up(rows, most);
  tiling->rows = (int)fw_divide_up(rows, tiling->tiles);
  tiling->ring_row = layout->row + 8 * layout->pitch + FW_LANES;
  tiling->ring = RING_PLANES * (tiling->rows + RIM_ROWS) * tiling->ring_row;
  return fw_device_allocate(device, &tiling->rings, (size_t)(tiling->threads * tiling->ring) * sizeof(real));
}

FW_INLINE struct row stored_row(const struct fdtd_layout *layout, real *state, int y, int z) {
  real *fields = state + fdtd_offset(layout, 0, 0, y, z);
  return (struct row){
      fields,
      {fields + 6 * layout->pitch,
       fdtd_is_in_layer(&layout->layers[1], y) ? state + fdtd_psi_offset(layout, 1, 0, y, z) : NULL,
       fdtd_is_in_layer(&layout->layers[2], z) ? state + fdtd_psi_offset(layout, 2, 0, y, z) : NULL}};
}

FW_INLINE struct row ring_row(const struct tile *tile, int y, int z) {
  const struct fdtd_layout *layout = tile->layout;
  real *fields =
      tile->ring + (unsigned)z % RING_PLANES * tile->ring_plane + (y - tile->first[1] + 2) * tile->ring_row;
  return (struct row){
      fields, {fields + 6 * layout->pitch, fields + layout->row, fields + layout->row + 4 * layout->pitch}};
}

// The fields that the update of one field differentiates, in the first step or the second.
FW_INLINE const real *other_field(const struct tile *tile, enum fdtd_field updated, int step, int y, int z) {
  const struct fdtd_layout *layout = tile->layout;
  if ((unsigned)y >= (unsigned)layout->size[1] || (unsigned)z >= (unsigned)layout->size[2])
    return (const real *)layout->zeros;
  if (updated == FDTD_H)
    return step == 0 ? tile->from + fdtd_offset(layout, 0, 0, y, z) : ring_row(tile, y, z).fields;
  return ring_row(tile, y, z).fields + 3 * layout->pitch;
}

// Where an update reads and writes a row's values of one kind, such as a field or its psi along an axis.
struct traffic {
  const real *from;
  real *kept, *written;  // in the ring, and in memory
  int64_t stride, ahead; // to the next component, and to the same place in a coming row
};

// What becomes of a result: the first step's stay in the ring, and so does H for the second step's E.
enum { KEEP = 1, WRITE = 2, STREAM = 4 };

// The processor's own guesses fall behind, since memory is only met in some updates, and in short stretches.
FW_INLINE void put(struct traffic traffic, int ways, int64_t at, lanes value) {
  if (ways & KEEP)
    fdtd_store(traffic.kept + at, value);
  if (ways & STREAM)
    fdtd_stream(traffic.written + at, value);
  if (ways & WRITE) {
    fdtd_call_to_cache(traffic.written + at + traffic.ahead);
    fdtd_store(traffic.written + at, value);
  }
}

FW_INLINE void stretch(lanes slopes[2], lanes decay, struct traffic psi, int step, int ways, int x) {
  FDTD_EACH (k, 2) {
    lanes value = lanes_load(psi.from + k * psi.stride + x);
    if (step == 0)
      fdtd_call_to_cache(psi.from + k * psi.stride + x + psi.ahead);
    slopes[k] = fdtd_stretch(slopes[k], decay, &value);
    put(psi, step == 0 ? KEEP : ways & ~KEEP, k * psi.stride + x, value);
  }
}

FW_INLINE void update_row(const struct tile *tile, enum fdtd_field field, int step, int y, int z, int ways,
                          bool is_inner) {
  const struct fdtd_layout *layout = tile->layout;
  const struct row kept = ring_row(tile, y, z),
                   stored = stored_row(layout, step ? tile->to : tile->from, y, z);
  const struct row from = step ? kept : stored;
  const int64_t way = field == FDTD_H ? 1 : -1, pitch = layout->pitch, first = 3 * field * pitch;
  const struct traffic values = {from.fields + first, kept.fields + first, stored.fields + first, pitch,
                                 ROWS_AHEAD * layout->row};
  struct traffic psi[3] = {0};
  bool has_psi[3];
  real decay[3];
  FDTD_EACH (axis, 3) {
    const int64_t slot = layout->layers[axis].slot, at = 2 * field * slot;
    has_psi[axis] = axis == 0 || (!is_inner && stored.psi[axis]);
    decay[axis] =
        axis > 0 && has_psi[axis] ? ((const real *)layout->decay[axis][field])[axis == 1 ? y : z] : 1;
    if (has_psi[axis])
      psi[axis] = (struct traffic){from.psi[axis] + at, kept.psi[axis] + at, stored.psi[axis] + at, slot,
                                   ROWS_AHEAD * layout->layers[axis].stride[1]};
  }
  const real *own = other_field(tile, field, step, y, z);
  const real *along_y = layout->is_flat[1] ? own : other_field(tile, field, step, y + (int)way, z);
  const real *along_z = layout->is_flat[2] ? own : other_field(tile, field, step, y, z + (int)way);
  const real *coming = values.from + values.ahead + (field == FDTD_E ? layout->plane : 0);
  const int32_t *records = fdtd_row_records(layout, field, y, z);
  const void *pool = layout->pool[field];
  const real courant = (real)layout->courant, *decay_x = layout->decay[0][field];
  const struct fdtd_layer layer_x = layout->layers[0];

  // Whole segments, since the stages leave scratch values in all their cells.
  const int width = (int)fw_round_up(layout->size[0], FDTD_SEGMENT);
  for (int x = 0; x < width; x += FW_LANES) {
    struct fdtd_slopes slopes =
        fdtd_row_slopes(field, own + x, along_y + x, along_z + x, (int)pitch, x + FW_LANES == pitch);
    if (fdtd_is_in_layer(&layer_x, x))
      stretch(slopes.of[0], lanes_load(decay_x + x), psi[0], step, ways, fdtd_layer_cells_below(&layer_x, x));
    FDTD_EACH (axis, 3)
      if (axis > 0 && has_psi[axis])
        stretch(slopes.of[axis], lanes_of(decay[axis]), psi[axis], step, ways, x);
    const struct fdtd_vector curl = fdtd_curl(&slopes), old = fdtd_load_vector(values.from + x, (int)pitch);
    const struct fdtd_vector coefficient = fdtd_row_coefficients(records, pool, courant, (unsigned)x);
    FDTD_EACH (c, 3) {
      if (step == 0)
        fdtd_call_to_cache(coming + c * pitch + x);
      put(values, ways, c * pitch + x, fdtd_advance(field, old.of[c], coefficient.of[c], curl.of[c]));
    }
  }
}

FW_INLINE void update(const struct tile *tile, enum fdtd_field field, int step, int y, int z) {
  // How far each of the four updates reaches beyond the tile, down and up.
  const int down = 2 - step - (field == FDTD_E), up = 1 - step;
  const struct fdtd_layout *layout = tile->layout;
  if (y < tile->first[1] - down || y >= tile->end[1] + up || z < tile->first[2] - down || z < 0 ||
      z >= layout->size[2])
    return;
  const bool is_written = step == 1 && (field == FDTD_E || (y >= tile->first[1] && z >= tile->first[2]));
  const int ways = (step == 0 || field == FDTD_H ? KEEP : 0) | (!is_written     ? 0
                                                                : tile->streams ? STREAM
                                                                                : WRITE);
  if (fdtd_is_in_layer(&layout->layers[1], y) || fdtd_is_in_layer(&layout->layers[2], z))
    update_row(tile, field, step, y, z, ways, false);
  else if (ways & STREAM)
    update_row(tile, field, step, y, z, (ways & KEEP) | STREAM, true);
  else
    update_row(tile, field, step, y, z, ways & ~STREAM, true);
}

static void pass_tile(const struct tile *tile) {
  for (int z = tile->first[2] - 2; z <= tile->end[2]; z++)
    for (int y = (int)fw_max(tile->first[1] - 2, 0); y < fw_min(tile->end[1] + 1, tile->layout->size[1]);
         y++) {
      update(tile, FDTD_H, 0, y, z);
      update(tile, FDTD_E, 0, y, z);
      update(tile, FDTD_H, 1, y, z - 1);
      update(tile, FDTD_E, 1, y, z - 1);
    }
}

// Each thread takes an equal run of the planes of all tiles, laid end to end.
static fw_status pass(struct fw_stream *stream, const struct fdtd_layout *layout,
                      const struct fdtd_tiling *tiling, const void *from, void *to, int first, int end) {
  const int64_t planes = end - first, total = planes * tiling->tiles * layout->parts;
#pragma omp parallel num_threads(tiling->threads) if (tiling->threads > 1)
  {
    const unsigned mode = fdtd_flush_underflow();
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    const int64_t stop = total * (thread + 1) / threads;
    for (int64_t at = total * thread / threads; at < stop;) {
      const int64_t column = at / planes, count = fw_min(stop - at, planes - at % planes);
      const int y = layout->own_first[1] + (int)(column % tiling->tiles) * tiling->rows,
                z = first + (int)(at % planes);
      const int64_t part = column / tiling->tiles * layout->part;
      pass_tile(&(struct tile){layout,
                               (real *)from + part,
                               (real *)to + part,
                               tiling->rings + thread * tiling->ring,
                               tiling->ring_row,
                               tiling->ring / RING_PLANES,
                               {0, y, z},
                               {0, (int)fw_min(y + tiling->rows, layout->own_end[1]), z + (int)count},
                               tiling->streams});
      at += count;
    }
    fdtd_end_streams();
    fdtd_restore_underflow(mode);
  }
  return FW_OK;
}
