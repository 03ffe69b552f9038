// Bodies from a text table, a snapshot or the results of an earlier run.
#pragma once

#include "io/inputs.h"
#include "nbody/bodies.h"

struct nbody_file {
  int64_t count;
  struct nbody_body *bodies;
  int32_t *lines;    // of a table, on rank 0; else NULL
  double G;          // where the file tells, else 0
  const char *units; // likewise, else NULL
};

// Collective. The bodies belong to `arena` and the rest to the inputs' own. `may_coincide` is whether the
// law allows two in one place; `place` is where the file is named.
fw_status nbody_read_file(struct fw_arena *arena, struct fw_inputs *inputs, const char *path,
                          const char *place, bool may_coincide, struct nbody_file *file);
