#include "viewer/modes.h"

#include "core/log.h"
#include "io/files.h"
#include "viewer/snapshots.h"

#include <unistd.h>

static const char *frame_path(struct fw_arena *arena, const char *folder, int64_t number) {
  return fw_format(arena, "%s/frame_%06ld.png", folder, number);
}

// The last frames of a longer movie would become the end of this one.
static fw_status refuse_earlier_frames(const char *folder) {
  FW_LOCAL_ARENA(arena);
  return fw_file_bytes(frame_path(&arena, folder, 0)) < 0
             ? FW_OK
             : fw_refuse("--frames: %s already holds frames; remove them, or choose another folder", folder);
}

fw_status viewer_write_frames(struct viewer_canvas *canvas, const struct viewer_options *options) {
  FW_TRY(refuse_earlier_frames(options->frames));
  static struct viewer_snapshots snapshots;
  snapshots.place = options->place;
  FW_TRY(viewer_open_canvas(canvas, false));
  int64_t count = 0;
  for (bool is_live = true, has_moved = true; is_live || has_moved;) {
    is_live = viewer_run_is_live(options->place); // asked first, so that its last snapshot is not missed
    FW_TRY(viewer_move(&snapshots, VIEWER_NEXT, &has_moved));
    if (has_moved) {
      FW_LOCAL_ARENA(arena);
      FW_TRY(viewer_take_bodies(canvas, &snapshots.bodies));
      FW_TRY(fw_make_folders(options->frames));
      FW_TRY(viewer_save_frame(canvas, frame_path(&arena, options->frames, count++)));
      viewer_turn(&canvas->camera, 1, options->spin);
    } else if (is_live) {
      usleep(200000);
    }
  }
  fw_say("%ld frames are in %s", count, options->frames);
  return FW_OK;
}
