// Fields on a box every so often: a file for each frame, and an XDMF file for each monitor.
#pragma once

#include "fdtd/simulation.h"

// The first number of passes above `passes` at which a frame is due.
int64_t fdtd_next_frame(const struct fdtd_simulation *simulation, int64_t passes);

// Collective. Writes those that are due after this many passes.
fw_status fdtd_write_frames(const struct fdtd_simulation *simulation, int64_t passes);

// Collective. Brings the XDMF files up to date.
fw_status fdtd_list_frames(const struct fdtd_simulation *simulation);

double fdtd_frame_time(const struct fdtd_grid *grid, const struct fdtd_monitor *monitor, int64_t frame);
int64_t fdtd_frame_count(const struct fdtd_monitor *monitor, int64_t steps);

// Adds the coordinates x, y and z of the points of frames or a dft to a group, and gives their paths as z, y,
// x.
void fdtd_add_coordinates(struct fw_contents *contents, const struct fdtd_grid *grid,
                          const struct fdtd_monitor *monitor, const char *group, const char *paths[3]);
