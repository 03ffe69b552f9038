// The files that a case reads, remembered for provenance, for --resume, and so that none is overwritten.
#pragma once

#include "core/arena.h"

struct fw_input {
  const char *path; // absolute
  uint64_t checksum;
};

struct fw_inputs {
  struct fw_arena *arena;
  struct fw_input *files;
  int64_t count;
};

// Reads a text file on this rank alone. The text ends in a NUL, holds no other, and has no byte-order mark.
fw_status fw_read_text(struct fw_arena *arena, const char *path, int64_t most_bytes, char **text);

// Collective: reads on rank 0 and broadcasts. `place` is where the file is named, for messages, or NULL.
fw_status fw_broadcast_text(struct fw_arena *arena, const char *path, const char *place, int64_t most_bytes,
                            char **text);

// As fw_broadcast_text, and remembers the file.
fw_status fw_read_input(struct fw_inputs *inputs, const char *path, const char *place, int64_t most_bytes,
                        char **text);

// For a file that its reader has read in its own way.
void fw_remember_input(struct fw_inputs *inputs, const char *path, uint64_t checksum);
