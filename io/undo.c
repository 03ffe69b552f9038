// An undo file is a row of extents, each followed by its bytes. The last ends where the saved file did.
#include "io/undo.h"

#include "io/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

static int by_offset(const void *first, const void *second) {
  const struct fw_extent *a = first, *b = second;
  return (a->offset > b->offset) - (a->offset < b->offset);
}

fw_status fw_save_undo(const char *path, const char *undo_path, struct fw_extent *kept, int64_t count) {
  FW_LOCAL_ARENA(arena);
  int descriptor = -1;
  FW_TRY(fw_open_file(&arena, path, O_RDONLY, &descriptor));
  qsort(kept, (size_t)count, sizeof *kept, by_offset);
  const int64_t file_bytes = fw_file_bytes(path);
  int64_t undo_bytes = file_bytes + (count + 1) * (int64_t)sizeof *kept;
  for (int64_t i = 0; i < count; i++)
    undo_bytes -= kept[i].bytes;
  char *undo = FW_NEW(&arena, char, undo_bytes), *next = undo;
  for (int64_t i = 0; i <= count; i++) {
    struct fw_extent gap = {i ? kept[i - 1].offset + kept[i - 1].bytes : 0};
    gap.bytes = (i < count ? kept[i].offset : file_bytes) - gap.offset;
    next = mempcpy(next, &gap, sizeof gap);
    FW_TRY(fw_read_at(descriptor, path, next, (size_t)gap.bytes, gap.offset));
    next += gap.bytes;
  }
  return fw_replace_file(undo_path, undo, (size_t)undo_bytes);
}

fw_status fw_undo(const char *path, const char *undo_path) {
  FW_LOCAL_ARENA(arena);
  int file = -1, undo = -1;
  FW_TRY(fw_open_file(&arena, path, O_WRONLY, &file));
  FW_TRY(fw_open_file(&arena, undo_path, O_RDONLY, &undo));
  const int64_t file_bytes = fw_file_bytes(path), undo_bytes = fw_file_bytes(undo_path);
  struct fw_extent gap = {0};
  int64_t next = 0;
  do {
    FW_TRY(fw_read_at(undo, undo_path, &gap, sizeof gap, next));
    next += (int64_t)sizeof gap;
    if (gap.bytes < 0 || gap.bytes > undo_bytes - next || gap.offset > file_bytes - gap.bytes)
      return fw_fail("%s does not fit %s", undo_path, path);
    char *bytes = FW_NEW(&arena, char, gap.bytes);
    FW_TRY(fw_read_at(undo, undo_path, bytes, (size_t)gap.bytes, next));
    FW_TRY(fw_write_at(file, path, bytes, (size_t)gap.bytes, gap.offset));
    next += gap.bytes;
  } while (next < undo_bytes);
  FW_TRY(fw_cut_file(file, path, gap.offset + gap.bytes));
  return fw_sync_file(file, path);
}
