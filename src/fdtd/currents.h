// The currents on the grid that make up each source.
#pragma once

#include "fdtd/drive.h"
#include "fdtd/sources.h"

// After fdtd_rewind_sources, for the drive's member.
void fdtd_drive_sources(const struct fdtd_sources *sources, struct fdtd_drive *drive);
