// The ring's meetings on a CPU, where each is one thread's task.
#pragma once

#include "nbody/cpu_loops.h"
#include "nbody/exact_sums.h"
#include "nbody/ring.h"

#include <pthread.h>

// Targets that meet a vector of sources together. Many overlap their long chains, but a core that divides and
// has only 16 registers does better with two under Newton's law.
enum { NBODY_MOST_TEAM = FW_LANES < 8 ? FW_LANES : 8 };
FW_INLINE int nbody_team(enum nbody_form form) {
  return FW_VECTOR_BYTES < 64 && (form == NBODY_NEWTON || form == NBODY_NEWTON_DIFFERENCE) ? 2
                                                                                           : NBODY_MOST_TEAM;
}

// Adds `rows` rows of a group to as many exact sums, whose levels are that many rows apart.
FW_INLINE void nbody_add_group(double *sums, int rows, int levels, double gain, const real *terms) {
#pragma omp simd
  for (int i = 0; i < rows * NBODY_GROUP; i++) {
    double rest = gain * (double)terms[i];
    FW_UNROLL
    for (int level = 0; level < levels; level++)
      sums[level * rows * NBODY_GROUP + i] += nbody_cut_part(&rest, level);
  }
}

// What a tile's bodies get from one other tile.
struct nbody_tile {
  int64_t first, count;
  _Alignas(64) real found[3 * NBODY_MOST_TILE];
};

FW_INLINE void nbody_start_tile(struct nbody_tile *tile, const struct nbody_arrays *arrays, int64_t index,
                                int rows) {
  tile->first = index * arrays->tile;
  tile->count = fw_min(arrays->tile, arrays->count - tile->first);
  memset(tile->found, 0, (size_t)(rows * fw_round_up(tile->count, NBODY_GROUP)) * sizeof(real));
}

FW_INLINE void nbody_add_tile(const struct nbody_arrays *arrays, const struct nbody_tile *tile, int rows,
                              int levels, double gain) {
  enum { LOCKS = 256 };
  static pthread_mutex_t locks[LOCKS] = {[0 ... LOCKS - 1] = PTHREAD_MUTEX_INITIALIZER};
  pthread_mutex_t *lock = &locks[tile->first / arrays->tile % LOCKS];
  pthread_mutex_lock(lock);
  for (int64_t first = 0; first < tile->count; first += NBODY_GROUP)
    nbody_add_group(arrays->sums + (tile->first + first) * rows * levels, rows, levels, gain,
                    tile->found + rows * first);
  pthread_mutex_unlock(lock);
}

// Adds to what two tiles have found, and returns its gain. They may be the same.
typedef double nbody_meet(const struct nbody_arrays *arrays, struct nbody_tile *own,
                          struct nbody_tile *other);

struct nbody_meetings {
  const struct nbody_arrays *arrays;
  struct nbody_ring ring;
  enum nbody_pairs pairs;
};

FW_INLINE void nbody_hold_meeting(const struct nbody_meetings *meetings, int64_t item, nbody_meet *meet,
                                  int rows, int levels) {
  const struct nbody_arrays *arrays = meetings->arrays;
  const struct nbody_ring *ring = &meetings->ring;
  const int64_t meeting = ring->own.first + item, row = nbody_row_of(ring, meeting);
  const int64_t partner = row + meeting - nbody_row(ring, row).first;
  if (!(meetings->pairs & nbody_pairs_with(ring, partner)))
    return;
  struct nbody_tile own, second, *other = partner == row ? &own : &second;
  nbody_start_tile(&own, arrays, row, rows);
  if (other != &own)
    nbody_start_tile(other, arrays, partner % ring->tiles, rows);
  const double gain = meet(arrays, &own, other);
  nbody_add_tile(arrays, &own, rows, levels, gain);
  if (other != &own)
    nbody_add_tile(arrays, other, rows, levels, gain);
}

// `hold` is given a struct nbody_meetings.
FW_INLINE void nbody_hold_meetings(const struct nbody_arrays *arrays, enum nbody_pairs pairs,
                                   nbody_task *hold) {
  const struct nbody_meetings meetings = {arrays, nbody_ring_of(arrays, arrays->tile, 1), pairs};
  nbody_for_each(meetings.ring.own.count, nbody_threads_for(arrays->own.count * arrays->count / 2), false,
                 hold, &meetings);
}
