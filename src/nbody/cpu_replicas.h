// Hermite's threads, where a block step is too short for them to share memory: each keeps a replica of the
// whole system, and they meet once a step, to pass round the sums that each has taken.
#pragma once

#include "core/arena.h"
#include "core/meeting.h"
#include "nbody/exact_sums.h"
#include "nbody/paths.h"

#include <string.h>

enum { NBODY_LINE_BYTES = 64 };

// Zeroed, and on cache lines of its own.
FW_INLINE void *nbody_take_lines(struct fw_arena *arena, size_t bytes) {
  char *memory = fw_allocate(arena, 1, bytes + 2 * NBODY_LINE_BYTES);
  return memory + NBODY_LINE_BYTES - (uintptr_t)memory % NBODY_LINE_BYTES;
}

FW_INLINE void *nbody_copy_lines(struct fw_arena *arena, const void *from, size_t bytes) {
  return memcpy(nbody_take_lines(arena, bytes), from, bytes);
}

FW_INLINE struct nbody_arrays nbody_replicate(struct fw_arena *arena, const struct nbody_arrays *given) {
  const size_t padded = (size_t)fw_round_up(given->count, NBODY_GROUP), row = padded * sizeof(double);
  struct nbody_arrays replica = *given;
  nbody_place_state(&replica, nbody_take_lines(arena, NBODY_STATE_ROWS * row), (int64_t)padded);
  const struct nbody_hermite_state to = nbody_hermite_state_of(&replica),
                                   from = nbody_hermite_state_of(given);
  for (int i = 0; i < NBODY_HERMITE_ARRAYS; i++)
    memcpy(to.arrays[i], from.arrays[i], (size_t)nbody_rows_in_state(i) * row);
  replica.sources = nbody_take_lines(arena, NBODY_HERMITE_ROWS * row);
  replica.sums = nbody_take_lines(arena, NBODY_LEVELS * NBODY_MOTION * row);
  replica.entries = nbody_take_lines(arena, padded * sizeof *given->entries);
  replica.queue = nbody_copy_lines(arena, given->queue, padded * sizeof *given->queue);
  replica.clock = nbody_copy_lines(arena, given->clock, sizeof *given->clock);
  return replica;
}

// Turns use the two sets of letters in turn: no thread can post twice more before all have read.
struct nbody_mail {
  struct nbody_letter {
    _Alignas(NBODY_LINE_BYTES) double sums[NBODY_MOTION];
  } * letters[2];
  struct fw_meeting meeting;
};

// Each thread has summed its slab of the active bodies, and ends with the sums of all.
FW_INLINE void nbody_pass_sums(struct nbody_mail *mail, const struct nbody_arrays *replica, int64_t turn,
                               int thread, int threads) {
  struct nbody_letter *letters = mail->letters[turn % 2];
  const struct fw_slab own = fw_slab_of(replica->clock->active, 1, thread, threads);
  for (int64_t slot = own.first; slot < own.first + own.count; slot++)
    nbody_read_motion(replica->sums, slot, 1, letters[slot].sums);
  fw_meet(&mail->meeting);
  for (int64_t slot = 0; slot < replica->clock->active; slot++)
    if (slot < own.first || slot >= own.first + own.count)
      memcpy(nbody_motion_sums(replica->sums, slot), letters[slot].sums, sizeof letters[slot].sums);
}
