#include "io/files.h"

#include "core/log.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static fw_status system_failure(const char *verb, const char *path) {
  return fw_fail("cannot %s %s: %s", verb, path, strerror(errno));
}

char *fw_path_in(struct fw_arena *arena, const char *folder, const char *path) {
  if (path[0] == '/' || strcmp(folder, ".") == 0)
    return fw_format(arena, "%s", path);
  return fw_format(arena, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", path);
}

char *fw_folder_of(struct fw_arena *arena, const char *path) {
  return dirname(fw_format(arena, "%s", path));
}

const char *fw_name_of(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

char *fw_absolute_path(struct fw_arena *arena, const char *path) {
  // A linked file keeps its own name and folder: the files that it names are looked for beside the link.
  char folder[PATH_MAX];
  if (realpath(fw_folder_of(arena, path), folder))
    return fw_path_in(arena, folder, fw_name_of(path));
  return fw_path_in(arena, getcwd(folder, sizeof folder) ? folder : ".", path);
}

char *fw_part_path(struct fw_arena *arena, const char *path) {
  const char *dot = strrchr(fw_name_of(path), '.');
  return dot ? fw_format(arena, "%.*s.part%s", (int)(dot - path), path, dot)
             : fw_format(arena, "%s.part", path);
}

int64_t fw_file_bytes(const char *path) {
  struct stat file;
  return stat(path, &file) == 0 ? file.st_size : -1;
}

bool fw_is_same_file(const char *path, const char *other) {
  struct stat a, b;
  return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

fw_status fw_make_folders(const char *path) {
  if (fw_file_bytes(path) >= 0)
    return FW_OK;
  FW_LOCAL_ARENA(arena);
  const char *parent = fw_folder_of(&arena, path);
  if (strcmp(parent, path) != 0)
    FW_TRY(fw_make_folders(parent));
  return mkdir(path, 0777) == 0 || errno == EEXIST ? FW_OK : system_failure("create the folder", path);
}

fw_status fw_remove_file(const char *path) {
  return unlink(path) == 0 || errno == ENOENT ? FW_OK : system_failure("remove", path);
}

static void close_descriptor(void *descriptor) {
  close(*(int *)descriptor);
}

fw_status fw_open_file(struct fw_arena *arena, const char *path, int flags, int *descriptor) {
  int *owned = FW_NEW(arena, int, 1);
  *descriptor = *owned = open(path, flags | O_CLOEXEC, 0666);
  if (*descriptor < 0)
    return system_failure(flags & O_CREAT ? "create" : "open", path);
  fw_arena_adopt(arena, owned, close_descriptor);
  return FW_OK;
}

fw_status fw_write_at(int descriptor, const char *path, const void *data, size_t bytes, int64_t offset) {
  for (size_t done = 0; done < bytes;) {
    const ssize_t written = pwrite(descriptor, (const char *)data + done, bytes - done, offset + (off_t)done);
    if (written < 0 && errno != EINTR)
      return system_failure("write", path);
    done += written > 0 ? (size_t)written : 0;
  }
  return FW_OK;
}

fw_status fw_read_at(int descriptor, const char *path, void *data, size_t bytes, int64_t offset) {
  for (size_t done = 0; done < bytes;) {
    const ssize_t count = pread(descriptor, (char *)data + done, bytes - done, offset + (off_t)done);
    if (count == 0)
      return fw_fail("cannot read %s: it ends too soon", path);
    if (count < 0 && errno != EINTR)
      return system_failure("read", path);
    done += count > 0 ? (size_t)count : 0;
  }
  return FW_OK;
}

fw_status fw_cut_file(int descriptor, const char *path, int64_t bytes) {
  return ftruncate(descriptor, bytes) == 0 ? FW_OK : system_failure("write", path);
}

fw_status fw_sync_file(int descriptor, const char *path) {
  // EINVAL: this kind of file has nothing to sync, as with folders on some file systems.
  return fsync(descriptor) == 0 || errno == EINVAL ? FW_OK : system_failure("write", path);
}

void fw_start_writeback(int descriptor) {
  sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE); // the sync reports any failure
}

fw_status fw_reserve_file(const char *path, int64_t bytes) {
  FW_LOCAL_ARENA(arena);
  int descriptor = -1;
  FW_TRY(fw_open_file(&arena, path, O_WRONLY, &descriptor));
  // Not posix_fallocate: where the file system cannot reserve, that writes to every block instead.
  if (fallocate(descriptor, 0, 0, bytes) == 0 || (errno == EOPNOTSUPP && ftruncate(descriptor, bytes) == 0))
    return FW_OK;
  return fw_fail("cannot reserve %s for %s: %s", fw_bytes_label((double)bytes).text, path, strerror(errno));
}

static fw_status sync_path(const char *path) {
  FW_LOCAL_ARENA(arena);
  int descriptor = -1;
  FW_TRY(fw_open_file(&arena, path, O_RDONLY, &descriptor));
  return fw_sync_file(descriptor, path);
}

fw_status fw_rename_durably(const char *from, const char *to) {
  FW_LOCAL_ARENA(arena);
  FW_TRY(sync_path(from));
  if (rename(from, to) != 0)
    return system_failure("rename", from);
  return sync_path(fw_folder_of(&arena, to));
}

fw_status fw_replace_file(const char *path, const void *data, size_t bytes) {
  FW_LOCAL_ARENA(arena);
  const char *part = fw_part_path(&arena, path);
  int descriptor = -1;
  FW_TRY(fw_open_file(&arena, part, O_WRONLY | O_CREAT | O_TRUNC, &descriptor));
  FW_TRY(fw_write_at(descriptor, part, data, bytes, 0));
  return fw_rename_durably(part, path);
}
