// Makes a change to a large file reversible, by saving all of it that the change may touch. Not collective.
#pragma once

#include "core/arena.h"

struct fw_extent {
  int64_t offset, bytes;
};

// Saves the size of `path`, and its bytes outside the extents `kept`, which it sorts.
fw_status fw_save_undo(const char *path, const char *undo_path, struct fw_extent *kept, int64_t count);

// Puts them back. It may be interrupted and done again.
fw_status fw_undo(const char *path, const char *undo_path);
