// The order in which tiles of bodies meet, so that each pair is taken once and all tiles have the same work.
//
// The tiles stand in a ring, and each one's row is its meetings with itself and with the half of the ring
// that follows. Meetings are cut into parts, which are numbered through all rows.
#pragma once

#include "nbody/kernels.h"

struct nbody_ring {
  int64_t tiles, parts;
  int64_t parts_a_meeting;
  int64_t end_tile;   // of the rank's own
  struct fw_slab own; // the parts in its rows
};

// Of two tiles that stand opposite each other, the first has the meeting: as a slab, its row is the longer.
FW_INLINE struct fw_slab nbody_row(const struct nbody_ring *ring, int64_t tile) {
  return fw_slab_of(ring->parts, ring->parts_a_meeting, tile, ring->tiles);
}

FW_INLINE int64_t nbody_row_of(const struct nbody_ring *ring, int64_t part) {
  return fw_slab_owner(ring->parts, ring->parts_a_meeting, part, ring->tiles);
}

FW_INLINE struct nbody_ring nbody_ring_of(const struct nbody_arrays *arrays, int tile, int parts_a_meeting) {
  const int64_t tiles = fw_divide_up(arrays->count, tile);
  struct nbody_ring ring = {tiles, tiles * (tiles + 1) / 2 * parts_a_meeting, parts_a_meeting,
                            fw_divide_up(arrays->own.first + arrays->own.count, tile)};
  ring.own.first = nbody_row(&ring, fw_divide_up(arrays->own.first, tile)).first;
  ring.own.count = nbody_row(&ring, ring.end_tile).first - ring.own.first;
  return ring;
}

// Of a meeting in one of the rank's rows. `partner` counts on past the last tile.
FW_INLINE enum nbody_pairs nbody_pairs_with(const struct nbody_ring *ring, int64_t partner) {
  return partner < ring->end_tile ? NBODY_INNER_PAIRS : NBODY_OUTER_PAIRS;
}
