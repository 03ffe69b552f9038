// The two ways to go through a run. Each opens the canvas itself.
#pragma once

#include "viewer/canvas.h"

struct viewer_options {
  const char *place, *frames;
  double spin; // degrees about the screen's vertical, from frame to frame
  double rate; // snapshots a second
};

// Plays the snapshots in a window and waits for more, until it is closed.
fw_status viewer_show_window(struct viewer_canvas *canvas, const struct viewer_options *options);

// Writes a PNG of each snapshot, until there are no more and the run has ended.
fw_status viewer_write_frames(struct viewer_canvas *canvas, const struct viewer_options *options);
