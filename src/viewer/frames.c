#include "viewer/modes.h"

#include "core/log.h"
#include "io/files.h"
#include "viewer/snapshots.h"

#include <unistd.h>

fw_status viewer_write_frames(struct viewer_canvas *canvas, const struct viewer_options *options) {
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
      FW_TRY(viewer_save_frame(canvas, fw_format(&arena, "%s/frame_%06ld.png", options->frames, count++)));
      viewer_turn(&canvas->camera, 1, options->spin);
    } else if (is_live) {
      usleep(200000);
    }
  }
  fw_say("%ld frames are in %s", count, options->frames);
  return FW_OK;
}
