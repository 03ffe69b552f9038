// Two time steps, with everything that acts in them.
#pragma once

#include "fdtd/drive.h"
#include "fdtd/ghosts.h"
#include "fdtd/lists.h"

struct fdtd_stepper {
  const struct fdtd_engine *engine;
  struct fdtd_lists lists;
  struct fdtd_ghosts ghosts;
  struct fdtd_injection injections[FDTD_MOMENTS];
  struct fdtd_feed signals; // [step of the chunk][signal]
  int signal_count;
  bool has_stiff_poles;
  bool is_silent;          // all of the chunk's signals are zero
  struct fdtd_list taps;   // of struct fdtd_tap
  struct fdtd_feed tapped; // [step of the chunk][tap][part]
};

// Once the lists exist.
fw_status fdtd_tile_passes(const struct fdtd_stepper *stepper, const struct fdtd_tiling **tiling);

// Puts pass number `slot` of a chunk on the stream, starting from the engine's copy `from`.
fw_status fdtd_take_pass(const struct fdtd_stepper *stepper, int slot, int from);
