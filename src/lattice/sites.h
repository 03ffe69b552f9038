// A site as a kernel sees it: its neighbours, and the numbers that are stored there.
#pragma once

#include "core/lanes.h"
#include "lattice/kernels.h"

#ifdef __CUDACC__
#define LATTICE_ROUTINE FW_KERNEL_INLINE
#define LANE(vector, lane) (vector)
#define LATTICE_ACROSS_LANES
#else
// Matrices do not fit a CPU's registers, so calls cost nothing, and they keep the code within its cache.
#define LATTICE_ROUTINE static __attribute__((noinline, unused))
#define LANE(vector, lane) (vector)[lane]
#define LATTICE_ACROSS_LANES _Pragma("GCC unroll 1") // left whole for the vectoriser
#endif

struct site {
  const struct lattice_layout *layout;
  int x, y, z, t; // stored coordinates
  int parity, member, batch;
  int index; // over both parities
  bool takes_sums;
};

// A site, or one that is at most a step from it along each axis.
struct place {
  int index, parity;
  int patch; // dx + 3 dy, where it lies in the next patch
};

FW_KERNEL_INLINE struct site site_in_plane(const struct lattice_launch *launch, int number, int y, int z,
                                           int t, int member) {
  const struct lattice_layout *layout = &launch->layout;
  const int parity = launch->parity == LATTICE_BOTH_PARITIES ? member & 1 : launch->parity;
  const int odd_x = (parity + y + z + t + layout->origin[LATTICE_Z] + layout->origin[LATTICE_T]) & 1;
  const int in_plane = 2 * number + odd_x;
  const struct site site = {layout,
                            in_plane - y * layout->stride[LATTICE_Y],
                            y,
                            z,
                            t,
                            parity,
                            member,
                            launch->batch,
                            in_plane + z * layout->stride[LATTICE_Z] + t * layout->stride[LATTICE_T],
                            launch->partials != NULL};
  return site;
}

FW_KERNEL_INLINE struct place here(const struct site *site) {
  const struct place place = {site->index, site->parity, 0};
  return place;
}

FW_KERNEL_INLINE struct place moved(const struct site *site, struct place place, int mu, int sign) {
  const int coordinate = mu == LATTICE_X   ? site->x
                         : mu == LATTICE_Y ? site->y
                         : mu == LATTICE_Z ? site->z
                                           : site->t;
  const int last = site->layout->stored[mu] - 1;
  const bool wraps = coordinate == (sign > 0 ? last : 0);
  place.index += sign * site->layout->stride[mu] * (wraps ? -last : 1);
  place.parity ^= 1;
  if (FW_LANES > 1 && wraps && mu <= LATTICE_Y)
    place.patch += mu == LATTICE_X ? sign : 3 * sign;
  return place;
}

FW_KERNEL_INLINE struct place beside(const struct site *site, int mu, int sign) {
  return moved(site, here(site), mu, sign);
}

// The global x or y of each lane.
#ifdef __CUDACC__
FW_KERNEL_INLINE int_lanes global_coordinates(const struct site *site, int axis) {
  return axis == LATTICE_X ? site->x : site->y;
}
#else
FW_INLINE int_lanes lanes_of_table(const int32_t *table) {
  int_lanes values;
  memcpy(&values, table, sizeof values);
  return values;
}

// These pass the plane's extent where the last patch overlaps the first.
FW_INLINE int_lanes unwrapped_coordinates(const struct site *site, int axis) {
  return lanes_of_table(site->layout->patches->origin[axis]) + (axis == LATTICE_X ? site->x : site->y);
}

FW_INLINE int_lanes global_coordinates(const struct site *site, int axis) {
  const int_lanes unwrapped = unwrapped_coordinates(site, axis);
  const int extent = site->layout->size[axis];
  return unwrapped - ((unwrapped >= extent) & extent);
}
#endif

FW_KERNEL_INLINE lane_mask is_at(const struct site *site, int axis, int coordinate) {
  return LANES_CONVERT(global_coordinates(site, axis), lanes) == (real)coordinate;
}

FW_KERNEL_INLINE int global_plane(const struct site *site) {
  const struct lattice_layout *layout = site->layout;
  return site->z + layout->origin[LATTICE_Z] +
         layout->size[LATTICE_Z] * (site->t + layout->origin[LATTICE_T]);
}

// One site's share of a field that has `reals` a site.
struct cell {
  unsigned site;
  int reals, batch, member;
};

FW_KERNEL_INLINE struct cell cell_in_array(const struct site *site, struct place place, int array,
                                           int reals) {
  const struct cell cell = {(unsigned)(array * site->layout->sites + (place.index >> 1)), reals, 1, 0};
  return cell;
}

// read_cell returns the values, in `spare` unless they can be used where they lie.
#ifdef __CUDACC__

enum { WORD_REALS = LATTICE_WORD_BYTES / sizeof(real) };
struct alignas(LATTICE_WORD_BYTES) word {
  real values[WORD_REALS];
};

FW_KERNEL_INLINE size_t tile_start(struct cell cell) {
  return (size_t)(cell.site / LATTICE_WARP * cell.batch + cell.member) * (LATTICE_WARP * cell.reals);
}

FW_KERNEL_INLINE const lanes *read_cell(const struct site *site, const void *field, struct cell cell,
                                        int patch, lanes *spare) {
  const real *tile = (const real *)field + tile_start(cell);
  const int whole = cell.reals / WORD_REALS, lane = cell.site % LATTICE_WARP;
  FW_UNROLL
  for (int w = 0; w < whole; w++) {
    const struct word word = ((const struct word *)tile + lane)[w * LATTICE_WARP];
    FW_UNROLL
    for (int k = 0; k < WORD_REALS; k++)
      spare[w * WORD_REALS + k] = word.values[k];
  }
  FW_UNROLL
  for (int k = whole * WORD_REALS; k < cell.reals; k++)
    spare[k] = tile[k * LATTICE_WARP + lane];
  return spare;
}

FW_KERNEL_INLINE void write_cell(void *field, struct cell cell, const lanes *values) {
  real *tile = (real *)field + tile_start(cell);
  const int whole = cell.reals / WORD_REALS, lane = cell.site % LATTICE_WARP;
  FW_UNROLL
  for (int w = 0; w < whole; w++) {
    struct word word;
    FW_UNROLL
    for (int k = 0; k < WORD_REALS; k++)
      word.values[k] = values[w * WORD_REALS + k];
    ((struct word *)tile + lane)[w * LATTICE_WARP] = word;
  }
  FW_UNROLL
  for (int k = whole * WORD_REALS; k < cell.reals; k++)
    tile[k * LATTICE_WARP + lane] = values[k];
}

#else

FW_INLINE size_t tile_start(struct cell cell) {
  return ((size_t)cell.site * (size_t)cell.batch + (size_t)cell.member) * (size_t)cell.reals;
}

FW_INLINE lanes permuted(const lanes *from, int_lanes lane_numbers) {
#ifdef __clang__ // which has no shuffle by a variable
  return lanes_gather((const real *)from, lane_numbers);
#else
  return __builtin_shuffle(*from, LANES_CONVERT(lane_numbers, lane_bits));
#endif
}

// The cells of neighbouring sites are `stride` apart.
LATTICE_ROUTINE const lanes *read_across(const lanes *from, const struct lattice_crossing *crossing,
                                         int count, int stride, lanes *to) {
  const int_lanes numbers = lanes_of_table(crossing->lane);
  for (int k = 0; k < count; k++)
    to[k] = permuted(from + k, numbers);
  for (int i = 0; i < crossing->shift_count; i++) {
    const lanes *shifted = from + crossing->shifts[i] * stride;
    const lane_mask is_shifted =
        LANES_CONVERT(lanes_of_table(crossing->shift) == crossing->shifts[i], lane_mask);
    for (int k = 0; k < count; k++)
      to[k] = lanes_select(is_shifted, permuted(shifted + k, numbers), to[k]);
  }
  return to;
}

FW_INLINE const lanes *read_cell(const struct site *site, const void *field, struct cell cell, int patch,
                                 lanes *spare) {
  const lanes *values = (const lanes *)field + tile_start(cell);
  return patch ? read_across(values, &site->layout->patches->crossings[4 + patch], cell.reals,
                             cell.batch * cell.reals, spare)
               : values;
}

FW_INLINE void write_cell(void *field, struct cell cell, const lanes *values) {
  FW_UNROLL
  for (int k = 0; k < cell.reals; k++)
    ((lanes *)field + tile_start(cell))[k] = values[k];
}

#endif

// Reads this site's cell from a field in the other precision.
FW_KERNEL_INLINE void read_converted(const struct site *site, const struct lattice_conversion *with,
                                     int array, struct cell cell, lanes *values) {
  typedef FW_BY_PRECISION(double, float) other_real;
  const struct lattice_layout *layout = &with->in_layout;
  const int tile = FW_LANES == 1 ? LATTICE_WARP : FW_BY_PRECISION(FW_LANES / 2, FW_LANES * 2);
  const int word = FW_LANES == 1 ? LATTICE_WORD_BYTES / sizeof(other_real) : 1;
  const int plane = site->z + layout->stored[LATTICE_Z] * (site->t + layout->stored[LATTICE_T] * array);
  const int_lanes x = global_coordinates(site, LATTICE_X), y = global_coordinates(site, LATTICE_Y);
  for (int lane = 0; lane < FW_LANES; lane++) {
    const int64_t slot = lattice_slot(layout, LANE(x, lane), LANE(y, lane), plane);
    const other_real *from = (const other_real *)with->in +
                             lattice_first_real(tile, word, slot, cell.reals, cell.batch, cell.member);
    FW_UNROLL_ON_GPU
    for (int k = 0; k < cell.reals; k++)
      ((real *)values)[k * FW_LANES + lane] = (real)from[lattice_real_offset(tile, word, k)];
  }
}
