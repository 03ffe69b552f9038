#include "driver/folder.h"

#include "core/counts.h"
#include "core/ranks.h"
#include "core/timers.h"
#include "io/files.h"
#include "io/hdf5_file.h"
#include "io/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <math.h>
#include <search.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LOCK "lock"
#define WRITTEN "fieldwork.files"

const char *fw_folder_file(const struct fw_folder *folder, const char *name) {
  return fw_path_in(folder->arena, folder->path, name);
}

static bool has_file(const struct fw_folder *folder, const char *name) {
  struct stat link;
  return lstat(fw_folder_file(folder, name), &link) == 0;
}

static int by_name(const void *first, const void *second) {
  return strcmp(first, second);
}

static bool is_ours(const struct fw_folder *folder, const char *name) {
  return tfind(name, &folder->written_set, by_name);
}

static void add_written(struct fw_folder *folder, const char *name) {
  *FW_APPEND(folder->arena, folder->written, folder->written_count) = name;
  if (!tsearch(name, &folder->written_set, by_name))
    fw_abort(fw_fail("out of host memory while listing %s", folder->path));
}

static void forget_written(struct fw_folder *folder) {
  for (int64_t i = 0; i < folder->written_count; i++)
    tdelete(folder->written[i], &folder->written_set, by_name);
  folder->written = NULL;
  folder->written_count = 0;
}

static fw_status lock(struct fw_folder *folder, double patience) {
  int descriptor = -1;
  FW_TRY(fw_open_file(folder->arena, fw_folder_file(folder, LOCK), O_RDWR | O_CREAT, &descriptor));
  struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  const double deadline = fw_now() + patience;
  // Any other error means a file system without locks, which must not stop a run.
  while (fcntl(descriptor, F_SETLK, &whole) != 0 && (errno == EACCES || errno == EAGAIN)) {
    if (fw_now() >= deadline)
      return fw_refuse(
          "%s is in use by a run that is still going; let it end, or choose another folder with -o",
          folder->path);
    usleep(100000);
  }
  folder->is_locked = true;
  return FW_OK;
}

static bool is_fieldwork_file(const struct fw_folder *folder, const char *name) {
  struct fw_h5 file;
  int64_t version = 0;
  char *text = NULL;
  if (!has_file(folder, name) || fw_h5_open(&file, fw_folder_file(folder, name)) != FW_OK)
    return false;
  const bool is_one = fw_h5_read_value(&file, "/", "format_version", FW_INT64, &version) == FW_OK &&
                      fw_h5_read_text(&file, "/", "case", folder->arena, &text) == FW_OK;
  return fw_h5_close(&file) == FW_OK && is_one;
}

static fw_status read_list(struct fw_folder *folder) {
  // Results or a checkpoint that were copied on their own are still a run.
  char *list = "";
  if (has_file(folder, WRITTEN))
    FW_TRY(fw_read_text(folder->arena, fw_folder_file(folder, WRITTEN), INT32_MAX, &list));
  else if (is_fieldwork_file(folder, FW_RESULTS) || is_fieldwork_file(folder, FW_CHECKPOINT))
    list = FW_CASE "\n" FW_CHECKPOINT "\n" FW_RESULTS "\n";
  for (struct fw_lines lines = {.rest = list}; fw_next_line(&lines);) {
    const char *name = fw_format(folder->arena, "%.*s", (int)lines.line.length, lines.line.start);
    if (*name && *name != '/' && !strstr(name, "../"))
      add_written(folder, name);
  }
  return FW_OK;
}

// The folder itself, or the nearest one above it that exists.
static const char *existing_part(const struct fw_folder *folder) {
  const char *path = fw_absolute_path(folder->arena, folder->path);
  while (fw_file_bytes(path) < 0 && strlen(path) > 1)
    path = fw_folder_of(folder->arena, path);
  return path;
}

static fw_status inspect(struct fw_folder *folder, double patience) {
  const char *existing = existing_part(folder);
  if (access(fw_path_in(folder->arena, existing, "."), W_OK | X_OK) != 0)
    return fw_refuse("cannot write the run folder %s: %s: %s; choose another with -o", folder->path, existing,
                     strerror(errno));
  if (has_file(folder, LOCK))
    FW_TRY(lock(folder, patience));
  FW_TRY(read_list(folder));
  for (int64_t i = 0; i < folder->written_count && !folder->holds.run; i++)
    folder->holds.run = has_file(folder, folder->written[i]);
  folder->holds.results = is_ours(folder, FW_RESULTS) && has_file(folder, FW_RESULTS);
  folder->holds.checkpoint = is_ours(folder, FW_CHECKPOINT) && has_file(folder, FW_CHECKPOINT);
  folder->holds.record = is_ours(folder, FW_CASE) && has_file(folder, FW_CASE);
  return FW_OK;
}

fw_status fw_folder_inspect(struct fw_folder *folder, struct fw_arena *arena, const char *path,
                            double patience) {
  *folder = (struct fw_folder){.arena = arena, .path = path};
  FW_TRY(FW_ON_RANK_0(inspect(folder, patience)));
  return fw_broadcast(&folder->holds, sizeof folder->holds);
}

static fw_status refuse_stranger(struct fw_folder *folder, const char *name) {
  const char *there = has_file(folder, name) ? name : fw_part_path(folder->arena, name);
  if (has_file(folder, there) && !is_ours(folder, name))
    return fw_refuse(
        "%s is in the way, and fieldwork did not write it; move it, or choose another folder with -o",
        fw_folder_file(folder, there));
  return FW_OK;
}

fw_status fw_folder_refuse_stranger(struct fw_folder *folder, const char *name) {
  return FW_ON_RANK_0(refuse_stranger(folder, name));
}

static fw_status refuse_own_inputs(struct fw_folder *folder, const struct fw_inputs *inputs) {
  for (int64_t i = 0; i < inputs->count; i++)
    for (int64_t k = 0; k < folder->written_count; k++)
      if (fw_is_same_file(inputs->files[i].path, fw_folder_file(folder, folder->written[k])))
        return fw_refuse(
            "the input %s belongs to the run in %s, which this one would replace; choose another "
            "folder with -o",
            inputs->files[i].path, folder->path);
  return FW_OK;
}

fw_status fw_folder_refuse_own_inputs(struct fw_folder *folder, const struct fw_inputs *inputs) {
  return FW_ON_RANK_0(refuse_own_inputs(folder, inputs));
}

fw_status fw_folder_room(struct fw_folder *folder, double *free_bytes, double *most_file_bytes) {
  double room[2] = {INFINITY, INFINITY};
  struct statvfs disk;
  struct rlimit limit;
  if (fw_rank() == 0 && statvfs(existing_part(folder), &disk) == 0 && disk.f_blocks > 0)
    room[0] = (double)disk.f_bavail * (double)disk.f_frsize;
  for (int64_t i = 0; i < folder->written_count; i++) {
    const char *path = fw_folder_file(folder, folder->written[i]);
    room[0] += (double)(fw_max(fw_file_bytes(path), 0) +
                        fw_max(fw_file_bytes(fw_part_path(folder->arena, path)), 0));
  }
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    room[1] = (double)limit.rlim_cur;
  FW_TRY(fw_broadcast(room, sizeof room));
  *free_bytes = room[0];
  *most_file_bytes = room[1];
  return FW_OK;
}

static fw_status take(struct fw_folder *folder) {
  if (folder->is_locked)
    return FW_OK;
  const bool had_list = folder->written_count > 0;
  FW_TRY(fw_make_folders(folder->path));
  FW_TRY(lock(folder, 0));
  if (!had_list && fw_file_bytes(fw_folder_file(folder, WRITTEN)) > 0)
    return fw_refuse("another run has just used %s; choose another folder with -o", folder->path);
  return FW_OK;
}

fw_status fw_folder_take(struct fw_folder *folder) {
  return FW_ON_RANK_0(take(folder));
}

// Writes the list from entry `first` on; from 0 it replaces the file.
static fw_status write_list(struct fw_folder *folder, int64_t first) {
  FW_LOCAL_ARENA(arena);
  size_t length = 0;
  for (int64_t i = first; i < folder->written_count; i++)
    length += strlen(folder->written[i]) + 1;
  char *text = FW_NEW(&arena, char, length + 1), *end = text;
  for (int64_t i = first; i < folder->written_count; i++)
    end = stpcpy(stpcpy(end, folder->written[i]), "\n");
  const char *path = fw_path_in(&arena, folder->path, WRITTEN);
  int descriptor = -1;
  FW_TRY(fw_open_file(&arena, path, O_WRONLY | O_CREAT, &descriptor));
  FW_TRY(fw_write_at(descriptor, path, text, length, first ? fw_file_bytes(path) : 0));
  // Cut after writing, so that at no moment is the list shorter than it should be.
  return first == 0 ? fw_cut_file(descriptor, path, (int64_t)length) : FW_OK;
}

static fw_status claim(struct fw_folder *folder, const char *name, const char *path) {
  FW_TRY(fw_make_folders(fw_folder_of(folder->arena, path)));
  if (is_ours(folder, name))
    return FW_OK;
  if (refuse_stranger(folder, name) != FW_OK)
    return FW_FAILED;
  add_written(folder, fw_format(folder->arena, "%s", name));
  return write_list(folder, folder->written_count - 1);
}

fw_status fw_folder_claim(struct fw_folder *folder, const char *name, const char **path) {
  *path = fw_folder_file(folder, name);
  return FW_ON_RANK_0(claim(folder, name, *path));
}

fw_status fw_folder_remove(struct fw_folder *folder, const char *name) {
  return FW_ON_RANK_0(is_ours(folder, name) ? fw_remove_file(fw_folder_file(folder, name)) : FW_OK);
}

// Open MPI keeps a lock file beside each file that it has open, and a killed job leaves it there.
static void remove_mpi_locks(const struct fw_folder *folder) {
  const char *previous = "";
  for (int64_t i = 0; i < folder->written_count; i++) {
    const char *path = fw_folder_of(folder->arena, fw_folder_file(folder, folder->written[i]));
    DIR *listing = strcmp(path, previous) == 0 ? NULL : opendir(path);
    previous = path;
    if (!listing)
      continue;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
      if (fnmatch("*.part.*-[0-9]*.lock", entry->d_name, 0) == 0)
        unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
  }
}

static fw_status cut_back(struct fw_folder *folder, int64_t count) {
  remove_mpi_locks(folder);
  const char **names = folder->written;
  const int64_t claimed = folder->written_count;
  forget_written(folder);
  // Results and checkpoint were claimed first and so go first: they never outlast the files that they count
  // on.
  for (int64_t i = 0; i < claimed; i++) {
    if (i < count || (count > 0 && strcmp(names[i], FW_PREVIOUS_RESULTS) == 0)) {
      add_written(folder, names[i]);
      continue;
    }
    const char *path = fw_folder_file(folder, names[i]);
    FW_TRY(fw_remove_file(path));
    FW_TRY(fw_remove_file(fw_part_path(folder->arena, path)));
    if (strchr(names[i], '/'))
      rmdir(fw_folder_of(folder->arena, path)); // which succeeds once it is empty
  }
  return write_list(folder, 0);
}

fw_status fw_folder_cut_back(struct fw_folder *folder, int64_t count) {
  return FW_ON_RANK_0(cut_back(folder, count));
}
