#include "viewer/snapshots.h"

#include "core/log.h"
#include "io/files.h"
#include "io/hdf5_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// In nanoseconds; 0 for what is not there.
static int64_t time_of_writing(const char *path) {
  struct stat file;
  return stat(path, &file) == 0 ? file.st_mtim.tv_sec * 1000000000 + file.st_mtim.tv_nsec : 0;
}

static const char *snapshot_path(struct fw_arena *arena, const char *place, int64_t number) {
  return fw_format(arena, "%s/snapshots/snapshot_%06ld.hdf5", place, number);
}

// The number that is nearest to `from` in a direction, or -1. Users may have thinned the snapshots out.
static int64_t search(const char *folder, int64_t from, int direction) {
  static const char prefix[] = "snapshot_";
  int64_t found = -1;
  DIR *listing = opendir(folder);
  if (!listing)
    return found;
  for (const struct dirent *entry = NULL; (entry = readdir(listing));) {
    if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0)
      continue;
    char *end = NULL;
    const int64_t number = strtol(entry->d_name + strlen(prefix), &end, 10);
    if (strcmp(end, ".hdf5") == 0 && number >= 0 && (number - from) * direction >= 0 &&
        (found < 0 || (number - found) * direction < 0))
      found = number;
  }
  closedir(listing);
  return found;
}

static int64_t find(struct fw_arena *arena, struct viewer_snapshots *snapshots, enum viewer_move move) {
  const char *folder = fw_path_in(arena, snapshots->place, "snapshots");
  const int64_t starts[] = {snapshots->number + 1, snapshots->number - 1, 0, INT32_MAX};
  if (time_of_writing(snapshot_path(arena, snapshots->place, starts[move])))
    return starts[move];
  if (move != VIEWER_NEXT)
    return search(folder, starts[move], move == VIEWER_FIRST ? 1 : -1);
  // Waiting must not list a large folder over and over.
  const int64_t changed_at = time_of_writing(folder);
  const int64_t number = changed_at == snapshots->listed_at ? -1 : search(folder, starts[move], 1);
  snapshots->listed_at = number < 0 ? changed_at : 0;
  return number;
}

static const char *lone_file(struct fw_arena *arena, const char *place) {
  struct stat file;
  return stat(place, &file) == 0 && S_ISREG(file.st_mode) ? place : fw_path_in(arena, place, "results.h5");
}

fw_status viewer_move(struct viewer_snapshots *snapshots, enum viewer_move move, bool *has_moved) {
  FW_LOCAL_ARENA(arena);
  const char *place = snapshots->place, *lone = lone_file(&arena, place);
  const int64_t written_at = time_of_writing(snapshot_path(&arena, place, snapshots->number));
  const bool is_stale = !snapshots->bodies.count || written_at != snapshots->written_at;
  const int64_t number = find(&arena, snapshots, is_stale && move != VIEWER_LAST ? VIEWER_FIRST : move);
  *has_moved = number >= 0 || (!snapshots->bodies.count && time_of_writing(lone));
  if (!*has_moved)
    return FW_OK;
  snapshots->number = number < 0 ? 0 : number;
  snapshots->listed_at = 0;
  const char *path = snapshot_path(&arena, place, snapshots->number);
  snapshots->written_at = time_of_writing(path);
  fw_arena_free(&snapshots->arena);
  const fw_status status =
      viewer_read_bodies(&snapshots->arena, number < 0 ? lone : path, &snapshots->bodies);
  if (status == FW_OK || number < 0 || time_of_writing(path))
    return status;
  snapshots->bodies.count = 0; // it was removed just now
  *has_moved = false;
  return FW_OK;
}

bool viewer_run_is_live(const char *place) {
  FW_LOCAL_ARENA(arena);
  int descriptor = -1;
  struct flock lock = {.l_type = F_RDLCK};
  return fw_open_file(&arena, fw_path_in(&arena, place, "lock"), O_RDONLY, &descriptor) == FW_OK &&
         fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static bool holds_a_run(const char *place) {
  FW_LOCAL_ARENA(arena);
  return viewer_run_is_live(place) || search(fw_path_in(&arena, place, "snapshots"), 0, 1) >= 0 ||
         fw_is_hdf5(lone_file(&arena, place));
}

fw_status viewer_await_run(const char *place) {
  enum { SECONDS = 10, LOOKS_A_SECOND = 10 };
  for (int look = 0; !holds_a_run(place); look++) {
    if (look == SECONDS * LOOKS_A_SECOND)
      return fw_refuse(
          "%s has no snapshots and no results; give the folder of an nbody run with `snapshots: true`",
          place);
    if (look == 0)
      fw_say("waiting %d s for a run to start in %s", SECONDS, place);
    usleep(1000000 / LOOKS_A_SECOND);
  }
  return FW_OK;
}
