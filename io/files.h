// Paths, and files that survive a crash or a full disk. Nothing here is collective.
#pragma once

#include "core/arena.h"

#include <stdbool.h>

// `path` if that is absolute, else `folder`/`path`.
char *fw_path_in(struct fw_arena *arena, const char *folder, const char *path);
char *fw_folder_of(struct fw_arena *arena, const char *path);
const char *fw_name_of(const char *path);
char *fw_absolute_path(struct fw_arena *arena, const char *path);

// Where a file lies until it is whole: results.part.h5 for results.h5.
char *fw_part_path(struct fw_arena *arena, const char *path);

// The size of a file, or -1 where there is none.
int64_t fw_file_bytes(const char *path);
bool fw_is_same_file(const char *path, const char *other);

fw_status fw_make_folders(const char *path);
fw_status fw_remove_file(const char *path); // one that is not there is no failure

// The descriptor is closed with the arena.
fw_status fw_open_file(struct fw_arena *arena, const char *path, int flags, int *descriptor);
fw_status fw_write_at(int descriptor, const char *path, const void *data, size_t bytes, int64_t offset);
fw_status fw_read_at(int descriptor, const char *path, void *data, size_t bytes, int64_t offset);
fw_status fw_cut_file(int descriptor, const char *path, int64_t bytes);
fw_status fw_sync_file(int descriptor, const char *path);

// Starts writing a file's changed pages to disk, so that a later sync has little left to wait for.
void fw_start_writeback(int descriptor);
enum { FW_WRITEBACK_BYTES = 4 << 20 }; // that are worth it

// Claims the disk space of a file's first `bytes`, so that no later write can meet a full disk.
fw_status fw_reserve_file(const char *path, int64_t bytes);

// Syncs the file, renames it, and syncs the folder.
fw_status fw_rename_durably(const char *from, const char *to);

// Writes the part file and renames it, so that `path` is always either the old file or the new.
fw_status fw_replace_file(const char *path, const void *data, size_t bytes);
