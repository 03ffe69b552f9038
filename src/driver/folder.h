// The run folder: its lock, and the list of the files in it that fieldwork wrote. All of it is collective.
#pragma once

#include "io/inputs.h"

#include <stdbool.h>

#define FW_RESULTS "results.h5"
#define FW_PREVIOUS_RESULTS "results.previous.h5"
#define FW_CHECKPOINT "checkpoint.h5"
#define FW_CASE "case.yaml"

struct fw_folder {
  struct fw_arena *arena;
  const char *path;
  struct {
    bool run, results, checkpoint, record;
  } holds; // when it was inspected

  // On rank 0 only.
  bool is_locked;
  const char **written; // in the order in which they were claimed
  int64_t written_count;
  void *written_set; // the same names, for tfind
};

const char *fw_folder_file(const struct fw_folder *folder, const char *name);

// Changes nothing. A folder in use is refused, after `patience` seconds of waiting for it.
fw_status fw_folder_inspect(struct fw_folder *folder, struct fw_arena *arena, const char *path,
                            double patience);

// Refuses if a file of this name, or its part file, is there and is not ours.
fw_status fw_folder_refuse_stranger(struct fw_folder *folder, const char *name);

// Refuses if an input is one of our files, which a fresh start would remove.
fw_status fw_folder_refuse_own_inputs(struct fw_folder *folder, const struct fw_inputs *inputs);

// The bytes that a run can use there, those of our own files included, and the largest file allowed.
fw_status fw_folder_room(struct fw_folder *folder, double *free_bytes, double *most_file_bytes);

// Makes and locks the folder.
fw_status fw_folder_take(struct fw_folder *folder);

// Lists a file, such as "snapshots/0003.h5", as ours before it is written, and makes its subfolder.
// One that is first claimed after a checkpoint is removed on resuming from that checkpoint.
fw_status fw_folder_claim(struct fw_folder *folder, const char *name, const char **path);

// Removes a file, if it is there and is ours.
fw_status fw_folder_remove(struct fw_folder *folder, const char *name);

// Removes our files, but for the first `count` that were claimed and, unless that is 0, the previous results.
fw_status fw_folder_cut_back(struct fw_folder *folder, int64_t count);
