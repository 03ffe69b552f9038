// Two steps in one pass over memory, on the CPU. A thread takes some rows through a run of planes; one plane
// of the first step's results stays in its cache, and the second step follows one plane behind.
#pragma once

#include "fdtd/row_cpu.h"

#include <omp.h>

enum {
  RIM_ROWS = 3,
  CACHED_BYTES = 20000000,
  KEPT_BYTES = 200000,
  FEWEST_ROWS = 16,
  CELLS_WORTH_THREADS = 20000
};

// A thread's room holds a row of results, a row of zeros, the rows of the first step in a ring that is one
// longer than a plane of them, and a plane of the second step's H.
struct fdtd_tiling {
  int rows, tiles; // along y
  int threads;
  bool streams;                        // the result will not stay in the cache anyway
  int64_t zeros, ring, second_h, room; // where they start and the room ends, in reals
  int64_t kept_psi[3], kept_row;       // likewise in a row of the ring
  real *rooms;
};

struct tile {
  const struct fdtd_layout *layout;
  const struct fdtd_tiling *tiling;
  real *from, *to, *room;
  int first[3], end[3];
};

static fw_status tile(const struct fw_device *device, const struct fdtd_layout *layout,
                      struct fdtd_tiling **result) {
  struct fdtd_tiling *tiling = *result = FW_NEW(device->arena, struct fdtd_tiling, 1);
  const int rows = layout->own_end[1] - layout->own_first[1];
  const int64_t fields =
      (stepped_width(layout) / FW_LANES + 1) * (int64_t)(sizeof(struct kept) / sizeof(real));
  const int64_t most = fw_max(KEPT_BYTES / (fields * (int64_t)sizeof(real)), FEWEST_ROWS);
  const bool is_small = (int64_t)layout->size[0] * layout->size[1] * layout->size[2] < CELLS_WORTH_THREADS;
  tiling->threads = is_small ? 1 : omp_get_max_threads();
  tiling->streams = layout->parts * layout->part * (int64_t)sizeof(real) > CACHED_BYTES;
  tiling->tiles = (int)fw_divide_up(rows, most);
  tiling->rows = (int)fw_divide_up(rows, tiling->tiles);
  tiling->kept_row = fields;
  for (int axis = 0; axis < 3; axis++) {
    tiling->kept_psi[axis] = tiling->kept_row;
    tiling->kept_row += 4 * layout->layers[axis].slot;
  }
  const int64_t plane = fw_min(tiling->rows + RIM_ROWS, layout->size[1]);
  tiling->zeros = layout->row + 8 * layout->pitch;
  tiling->ring = tiling->zeros + fields;
  tiling->second_h = tiling->ring + (plane + 1) * tiling->kept_row;
  tiling->room = fw_round_up(tiling->second_h + plane * 3 * layout->pitch, FDTD_LINE_BYTES / sizeof(real));
  return fw_device_allocate(device, &tiling->rooms, (size_t)(tiling->threads * tiling->room) * sizeof(real));
}

FW_INLINE struct stored stored_row(const struct fdtd_layout *layout, real *state, int y, int z) {
  real *fields = state + fdtd_offset(layout, 0, 0, y, z);
  return (struct stored){
      fields,
      {fields + 6 * layout->pitch,
       fdtd_is_in_layer(&layout->layers[1], y) ? state + fdtd_psi_offset(layout, 1, 0, y, z) : NULL,
       fdtd_is_in_layer(&layout->layers[2], z) ? state + fdtd_psi_offset(layout, 2, 0, y, z) : NULL}};
}

FW_INLINE void describe_row(const struct tile *tile, real *state, real *kept, int y, int z, struct row *row) {
  const struct fdtd_layout *layout = tile->layout;
  row->stored = stored_row(layout, state, y, z);
  row->kept = (struct kept *)kept;
  FDTD_EACH (axis, 3)
    row->psi[axis] = (struct kept_psi *)(kept + tile->tiling->kept_psi[axis]);
  FDTD_EACH (field, 2) {
    row->records[field] = fdtd_row_records(layout, (enum fdtd_field)field, y, z);
    row->decay[1][field] = ((const real *)layout->decay[1][field])[y];
    row->decay[2][field] = ((const real *)layout->decay[2][field])[z];
  }
}

FW_INLINE const real *e_beside(const struct tile *tile, int axis, int y, int z) {
  const struct fdtd_layout *layout = tile->layout;
  return layout->is_flat[axis] || (axis == 1 ? y : z) + 1 < layout->size[axis]
             ? tile->from + fdtd_offset(layout, 0, 0, y, z) + fdtd_axis_step(layout, axis)
             : layout->zeros;
}

// Also calls for the records of the next plane, which say where its coefficients are to be called from.
FW_INLINE struct coming coming_row(const struct tile *tile, int y, int z) {
  const struct fdtd_layout *layout = tile->layout;
  const struct stored stored = stored_row(layout, tile->from, y, z);
  struct coming coming = {e_beside(tile, 2, y, z), stored.fields + 3 * layout->pitch};
  FDTD_EACH (axis, 3)
    coming.psi[axis] = stored.psi[axis] ? stored.psi[axis] : coming.h;
  coming.records = fdtd_row_records(layout, FDTD_E, y, z);
  fdtd_call_to_cache(fdtd_row_records(layout, FDTD_E, y, (int)fw_min(z + 1, layout->size[2] - 1)));
  return coming;
}

FW_INLINE void stream_values(real *to, const real *from, int64_t count) {
  for (int64_t i = 0; i < count; i += FW_LANES)
    fdtd_stream(to + i, lanes_load(from + i));
}

FW_INLINE void stream_owed(const struct fdtd_layout *layout, struct row *row) {
  if (row->owed)
    stream_values(row->owed, row->results, 6 * (int64_t)stepped_width(layout));
  row->owed = NULL;
}

// Results go by way of the room if they are the rim's, which nobody wants, or are to be streamed: that is
// only fast for whole cache lines in order. The fields are left owed, for the next first step to stream as it
// goes.
FW_INLINE void finish_row(const struct tile *tile, struct row *row, bool is_written) {
  const struct fdtd_layout *layout = tile->layout;
  const struct stored to = row->stored;
  struct stored *held = &row->stored;
  if (!is_written || tile->tiling->streams) {
    *held = (struct stored){tile->room,
                            {tile->room + 6 * layout->pitch, to.psi[1] ? tile->room + layout->row : NULL,
                             to.psi[2] ? tile->room + layout->row + 4 * layout->pitch : NULL}};
  }
  second_step(layout, row);
  if (!is_written || !tile->tiling->streams)
    return;
  const int64_t later = 6 * (int64_t)(layout->idle ? layout->pitch : stepped_width(layout));
  row->owed = layout->idle ? NULL : to.fields;
  for (int c = layout->idle & 1; layout->idle && c < 6; c += 2)
    stream_values(to.fields + c * layout->pitch, held->fields + c * layout->pitch, layout->pitch);
  stream_values(to.fields + later, held->fields + later, layout->row - later);
  for (int axis = 1; axis < 3; axis++)
    if (to.psi[axis])
      stream_values(to.psi[axis], held->psi[axis], 4 * layout->pitch);
}

// The first step reaches two cells below the tile and one above, and the second step one below.
static void pass_tile(const struct tile *tile) {
  const struct fdtd_layout *layout = tile->layout;
  const struct fdtd_tiling *tiling = tile->tiling;
  const int first_y = (int)fw_max(tile->first[1] - 2, 0),
            end_y = (int)fw_min(tile->end[1] + 1, layout->size[1]);
  const int first_z = (int)fw_max(tile->first[2] - 2, 0);
  const int rows = end_y - first_y;
  const struct kept *zeros = (const struct kept *)(tile->room + tiling->zeros);
  real *ring = tile->room + tiling->ring, *ring_end = ring + (rows + 1) * tiling->kept_row;
  const int64_t h_row = 3 * layout->pitch;
  if (first_z == 0 && !layout->is_flat[2])
    memset(tile->room + tiling->second_h, 0, (size_t)(rows * h_row) * sizeof(real));

  struct row row = {.results = tile->room};

  // The ring's rows for y - 1 and y in this plane, and for y and y + 1 in that behind.
  real *below = ring_end - tiling->kept_row, *own = ring, *behind = ring + tiling->kept_row;
  for (int z = first_z; z <= tile->end[2]; z++)
    for (int y = first_y; y < end_y; y++) {
      real *above = behind + tiling->kept_row == ring_end ? ring : behind + tiling->kept_row;
      if (z < layout->size[2]) {
        describe_row(tile, tile->from, own, y, z, &row);
        FDTD_EACH (i, 2)
          row.stored_beyond[i] = e_beside(tile, i + 1, y, z);
        row.kept_before[0] = y > first_y ? (struct kept *)below : zeros;
        row.kept_before[1] = z > first_z ? (struct kept *)behind : zeros;
        row.coming = y + 1 < end_y ? coming_row(tile, y + 1, z)
                                   : coming_row(tile, first_y, (int)fw_min(z + 1, layout->size[2] - 1));
        first_step(layout, &row);
        row.owed = NULL;
      }
      stream_owed(layout, &row);
      if (z > first_z && z >= tile->first[2] && y >= tile->first[1] - 1 && y < tile->end[1]) {
        describe_row(tile, tile->to, behind, y, z - 1, &row);
        row.kept_beyond[0] = y + 1 < end_y ? (struct kept *)above : zeros;
        row.kept_beyond[1] = z < layout->size[2] ? (struct kept *)own : zeros;
        real *h = tile->room + tiling->second_h + (y - first_y) * h_row;
        row.h = (struct fdtd_vector *)h;
        row.h_below = y > first_y ? (struct fdtd_vector *)(h - h_row) : &zeros->e;
        finish_row(tile, &row, y >= tile->first[1] && z > tile->first[2]);
      }
      below = own;
      own = behind;
      behind = above;
    }
  stream_owed(layout, &row);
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
                               tiling,
                               (real *)from + part,
                               (real *)to + part,
                               tiling->rooms + thread * tiling->room,
                               {0, y, z},
                               {0, (int)fw_min(y + tiling->rows, layout->own_end[1]), z + (int)count}});
      at += count;
    }
    fdtd_end_streams();
    fdtd_restore_underflow(mode);
  }
  return FW_OK;
}
