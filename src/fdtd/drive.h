// Turns sources into what must be added to the state before and after a pass, so that two plain steps give
// what two steps with the sources would. A pass that runs errands adds the sources themselves.
#pragma once

#include "fdtd/engine.h"

// Electric currents wait until the poles have seen the old E, where there are poles. For errands, the
// first two lists are those of H and of E, and serve both steps.
enum fdtd_moment { FDTD_BEFORE_POLES, FDTD_BEFORE_PASS, FDTD_AFTER_PASS, FDTD_MOMENTS };

// About what one driven value of a field takes: it makes six terms, which are listed, sorted and merged.
enum { FDTD_DRIVE_HOST_BYTES = 600, FDTD_DRIVE_DEVICE_BYTES = 120 };

// Set the first six members, and leave the rest zero.
struct fdtd_drive {
  struct fw_arena *arena;
  const struct fdtd_engine *engine;
  const struct fdtd_medium *medium;
  int member;
  int signal_count; // in one step; a pass has those of its two steps in a row
  bool has_poles;   // on any rank, so that all add in the same order
  struct fdtd_term *terms[FDTD_MOMENTS];
  int64_t term_counts[FDTD_MOMENTS];
};

// Adds `weight` times a signal to the curl that updates a component. The index is global, and may lie beyond
// a wall.
void fdtd_drive_curl(struct fdtd_drive *drive, int component, const int index[3], double complex weight,
                     int signal);

// The injections lack their signals and their state.
fw_status fdtd_upload_drive(struct fdtd_drive *drive, const struct fw_device *device,
                            struct fdtd_injection injections[FDTD_MOMENTS]);
