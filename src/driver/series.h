// Results that grow by a row at a time, the same on every rank. The driver checkpoints and writes them.
#pragma once

#include "io/hdf5_file.h"

struct fw_job;

struct fw_series {
  struct fw_series *next;
  struct fw_arena *arena;
  struct fw_array array; // shape[0] rows so far, in `data`
};

// Call it in `plan` or `create`. The first axis of `array` counts the rows and starts at 0.
struct fw_series *fw_series_create(struct fw_job *job, struct fw_array array);
void fw_series_append(struct fw_series *series, const void *row);

// For the driver: lists them all; and gives each the length that it has in a checkpoint, ready to be filled.
void fw_series_describe(const struct fw_series *first, struct fw_contents *contents);
fw_status fw_series_resize_to(struct fw_series *first, struct fw_h5 *checkpoint);
