// The segments that need more than the plain update, on the device.
#pragma once

#include "fdtd/engine.h"

struct fdtd_list {
  const void *entries;
  int64_t count;
  size_t entry_bytes;
};

struct fdtd_lists {
  // Of struct fdtd_special: those with off-diagonal terms, those with currents, and those with either.
  struct fdtd_list cut, dispersive, special;

  // Of struct fdtd_segment. A rim holds a list and the segments whose H differentiates its E.
  struct fdtd_list cut_rim, special_rim, absorbing;

  struct fdtd_shelf midway_h, curls, increments;
  const void *nodes;
  struct fdtd_poles poles;
  size_t pole_state_bytes;
};

fw_status fdtd_create_lists(const struct fdtd_engine *engine, const struct fdtd_scene *scene,
                            const struct fdtd_medium *medium, struct fdtd_lists *lists);

// What a stage needs to work on a list, with `state` naming one of the engine's copies.
struct fdtd_listed fdtd_work_on(const struct fdtd_engine *engine, const struct fdtd_lists *lists,
                                struct fdtd_list list, int state);
