// Walks the snapshots of a run that may still be writing them.
#pragma once

#include "viewer/bodies.h"

#include <stdbool.h>

enum viewer_move { VIEWER_NEXT, VIEWER_PREVIOUS, VIEWER_FIRST, VIEWER_LAST };

// Start with {.place = a run folder or one file}.
struct viewer_snapshots {
  const char *place;
  int64_t number;                // of the current one
  int64_t written_at, listed_at; // its time of writing, and the folder's when that last had no later one
  struct viewer_bodies bodies;   // their count is 0 until there is one
  struct fw_arena arena;
};

// Waits a little for a run that was started together with the viewer, and then refuses a place without
// bodies.
fw_status viewer_await_run(const char *place);

bool viewer_run_is_live(const char *place);

// Reads that snapshot, if it is there. A run without snapshots has the one of its results. Where the current
// one has been removed or replaced, by --resume or --overwrite, the next is the first.
fw_status viewer_move(struct viewer_snapshots *snapshots, enum viewer_move move, bool *has_moved);
