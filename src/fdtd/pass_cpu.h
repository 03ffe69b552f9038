// Two steps in one pass over memory, on the CPU. A thread marches a sheet of rows along y or z; one sheet of
// the first step's results stays in its cache, and the second step follows one sheet behind.
#pragma once

#include "fdtd/row_cpu.h"

#include <omp.h>

enum {
  RIM_ROWS = 3,
  CACHED_BYTES = 20000000,
  KEPT_BYTES = 360000,
  FEWEST_ROWS = 16,
  CELLS_WORTH_THREADS = 20000
};

// A thread's room holds a row of results, a row of zeros, the rows of the first step in a ring that is one
// longer than a sheet of them, and a sheet of the second step's H.
struct fdtd_tiling {
  int rows; // that a sheet should have; it may have half as many again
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
  int across; // the axis from row to row of a sheet
  int first[3], end[3];
};

static fw_status tile(const struct fw_device *device, const struct fdtd_layout *layout,
                      struct fdtd_tiling **result) {
  struct fdtd_tiling *tiling = *result = FW_NEW(device->arena, struct fdtd_tiling, 1);
  const int64_t fields =
      (stepped_width(layout) / FW_LANES + 1) * (int64_t)(sizeof(struct kept) / sizeof(real));
  tiling->rows = (int)fw_max(KEPT_BYTES / (fields * (int64_t)sizeof(real)), FEWEST_ROWS);
  const bool is_small = (int64_t)layout->size[0] * layout->size[1] * layout->size[2] < CELLS_WORTH_THREADS;
  tiling->threads = is_small ? 1 : omp_get_max_threads();
  tiling->streams = layout->parts * layout->part * (int64_t)sizeof(real) > CACHED_BYTES;
  tiling->kept_row = fields;
  for (int axis = 0; axis < 3; axis++) {
    tiling->kept_psi[axis] = tiling->kept_row;
    tiling->kept_row += 4 * layout->layers[axis].slot;
  }
  const int64_t sheet =
      layout->is_flat[1] ? 1
                         : fw_min(tiling->rows * 3 / 2 + RIM_ROWS, fw_max(layout->size[1], layout->size[2]));
  tiling->zeros = layout->row + 8 * layout->pitch;
  tiling->ring = tiling->zeros + fields;
  tiling->second_h = tiling->ring + (sheet + 1) * tiling->kept_row;
  tiling->room = fw_round_up(tiling->second_h + sheet * 3 * layout->pitch, FW_LINE_BYTES / sizeof(real));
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

// Also calls for the records of the next sheet, which say where its coefficients are to be called from.
FW_INLINE struct coming coming_row(const struct tile *tile, int across, int y, int z) {
  const struct fdtd_layout *layout = tile->layout;
  const struct stored stored = stored_row(layout, tile->from, y, z);
  struct coming coming = {e_beside(tile, 3 - across, y, z), stored.fields + 3 * layout->pitch};
  FDTD_EACH (axis, 3)
    coming.psi[axis] = stored.psi[axis] ? stored.psi[axis] : coming.h;
  coming.records = fdtd_row_records(layout, FDTD_E, y, z);
  lanes_prefetch(fdtd_row_records(layout, FDTD_E, y + (across == 2), z + (across == 1)));
  return coming;
}

FW_INLINE void stream_values(real *to, const real *from, int64_t count) {
  for (int64_t i = 0; i < count; i += FW_LANES)
    lanes_stream(to + i, lanes_load(from + i));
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

// Stores that are not streamed would each wait for their line.
FW_INLINE void call_results(const struct tile *tile, int y, int z) {
  const struct stored to = stored_row(tile->layout, tile->to, y, z);
  const int64_t line = FW_LINE_BYTES / sizeof(real);
  for (int64_t i = 0; i < tile->layout->row; i += line)
    lanes_prefetch(to.fields + i);
  for (int axis = 1; axis < 3; axis++)
    for (int64_t i = 0; to.psi[axis] && i < 4 * tile->layout->pitch; i += line)
      lanes_prefetch(to.psi[axis] + i);
}

// The first step reaches two cells below the tile and one above, and the second step one below. Rows are
// counted by `i`, and sheets by `k`.
FW_INLINE void march(const struct tile *tile, int across) {
  const struct fdtd_layout *layout = tile->layout;
  const struct fdtd_tiling *tiling = tile->tiling;
  const int along = 3 - across, sheets = layout->size[along];
  const int first_i = (int)fw_max(tile->first[across] - 2, 0),
            end_i = (int)fw_min(tile->end[across] + 1, layout->size[across]);
  const int first_k = (int)fw_max(tile->first[along] - 2, 0);
  const int rows = end_i - first_i;
  const struct kept *zeros = (const struct kept *)(tile->room + tiling->zeros);
  real *ring = tile->room + tiling->ring, *ring_end = ring + (rows + 1) * tiling->kept_row;
  const int64_t h_row = 3 * layout->pitch;
  if (first_k == 0 && !layout->is_flat[along])
    memset(tile->room + tiling->second_h, 0, (size_t)(rows * h_row) * sizeof(real));

  struct row row = {.results = tile->room};

  // The ring's rows for i - 1 and i in this sheet, and for i and i + 1 in that behind.
  real *below = ring_end - tiling->kept_row, *own = ring, *behind = ring + tiling->kept_row;
  for (int k = first_k; k <= tile->end[along]; k++)
    for (int i = first_i; i < end_i; i++) {
      real *above = behind + tiling->kept_row == ring_end ? ring : behind + tiling->kept_row;
      const int y = across == 1 ? i : k, z = across == 1 ? k : i;
      if (k < sheets) {
        describe_row(tile, tile->from, own, y, z, &row);
        FDTD_EACH (n, 2)
          row.stored_beyond[n] = e_beside(tile, n + 1, y, z);
        row.kept_before[across - 1] = i > first_i ? (struct kept *)below : zeros;
        row.kept_before[along - 1] = k > first_k ? (struct kept *)behind : zeros;
        const int next_i = i + 1 < end_i ? i + 1 : first_i,
                  next_k = i + 1 < end_i ? k : (int)fw_min(k + 1, sheets - 1);
        row.coming = coming_row(tile, across, across == 1 ? next_i : next_k, across == 1 ? next_k : next_i);
        if (!tiling->streams && !layout->is_flat[1] && k > first_k)
          call_results(tile, y - (along == 1), z - (along == 2));
        first_step(layout, &row);
        row.owed = NULL;
      }
      stream_owed(layout, &row);
      if (k > first_k && k >= tile->first[along] && i >= tile->first[across] - 1 && i < tile->end[across]) {
        describe_row(tile, tile->to, behind, y - (along == 1), z - (along == 2), &row);
        row.kept_beyond[across - 1] = i + 1 < end_i ? (struct kept *)above : zeros;
        row.kept_beyond[along - 1] = k < sheets ? (struct kept *)own : zeros;
        real *h = tile->room + tiling->second_h + (i - first_i) * h_row;
        row.h_before[along - 1] = row.h = (struct fdtd_vector *)h;
        row.h_before[across - 1] = i > first_i ? (struct fdtd_vector *)(h - h_row) : &zeros->e;
        finish_row(tile, &row, i >= tile->first[across] && k > tile->first[along]);
      }
      below = own;
      own = behind;
      behind = above;
    }
  stream_owed(layout, &row);
}

static int64_t count_columns(const struct fdtd_tiling *tiling, int rows) {
  return fw_max((rows + tiling->rows / 2) / tiling->rows, 1);
}

// The steps of rows that a thread takes, over two, with the rims of its columns and of its runs along them.
static double cost_of(const struct tile *whole, int across) {
  const int rows = whole->end[across] - whole->first[across],
            sheets = whole->end[3 - across] - whole->first[3 - across];
  const double columns = (double)count_columns(whole->tiling, rows), share = columns / whole->tiling->threads;
  return (rows / columns + 2) * (share * sheets + 2 * ceil(share));
}

// Of the rows or sheets of a tile that lie below an index. One in a PML takes half as long again.
static double weight_below(const struct tile *whole, int axis, int index) {
  const struct fdtd_layer *layer = &whole->layout->layers[axis];
  return index - whole->first[axis] +
         0.5 * (fdtd_layer_cells_below(layer, index) - fdtd_layer_cells_below(layer, whole->first[axis]));
}

// The sheet of a column at which this fraction of its weight is done.
static int sheet_at(const struct tile *whole, double fraction) {
  const int along = 3 - whole->across;
  int low = whole->first[along], high = whole->end[along];
  const double goal = fraction * weight_below(whole, along, high) - 0.5;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (weight_below(whole, along, middle) < goal)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// Each thread takes an equally heavy run of the sheets of all columns, laid end to end.
static void pass_share(const struct tile *whole, int thread, int threads) {
  const int across = whole->across, along = 3 - across, rows = whole->end[across] - whole->first[across];
  const int64_t columns = count_columns(whole->tiling, rows), parts = whole->layout->parts;
  const double of_part = weight_below(whole, across, whole->end[across]), total = of_part * (double)parts;
  for (int64_t number = 0; number < parts * columns; number++) {
    const int64_t part = number / columns, column = number % columns;
    struct tile tile = *whole;
    tile.end[across] = tile.first[across] + (int)(rows * (column + 1) / columns);
    tile.first[across] += (int)(rows * column / columns);
    const double below = weight_below(whole, across, tile.first[across]),
                 own = weight_below(whole, across, tile.end[across]) - below;
    const double start = (double)part * of_part + below;
    tile.first[along] = sheet_at(whole, (total * thread / threads - start) / own);
    tile.end[along] = sheet_at(whole, (total * (thread + 1) / threads - start) / own);
    tile.from += part * whole->layout->part;
    tile.to += part * whole->layout->part;
    tile.room += thread * whole->tiling->room;
    if (tile.first[along] == tile.end[along])
      continue;
    if (across == 1)
      march(&tile, 1);
    else
      march(&tile, 2);
  }
}

// A thin slab is marched along y, which has no rims but those that its sheets have anyway.
static fw_status pass(struct fw_stream *stream, const struct fdtd_layout *layout,
                      const struct fdtd_tiling *tiling, const void *from, void *to, int first, int end) {
  struct tile whole = {layout,
                       tiling,
                       (real *)from,
                       to,
                       tiling->rooms,
                       1,
                       {0, layout->own_first[1], first},
                       {0, layout->own_end[1], end}};
  if (!layout->is_flat[1] && cost_of(&whole, 2) < 0.99 * cost_of(&whole, 1))
    whole.across = 2;
#pragma omp parallel num_threads(tiling->threads) if (tiling->threads > 1)
  {
    const unsigned mode = lanes_flush_underflow();
    pass_share(&whole, omp_get_thread_num(), omp_get_num_threads());
    lanes_end_streaming();
    lanes_restore_underflow(mode);
  }
  return FW_OK;
}
