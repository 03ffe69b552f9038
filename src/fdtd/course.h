// Takes a run from its first step to its last, through the members of its sweep. All of it is collective.
#pragma once

#include "fdtd/simulation.h"

// Readies the sources and the walls for the course's member, and for its next step.
fw_status fdtd_enter_member(struct fdtd_simulation *simulation);

fw_status fdtd_advance_course(struct fdtd_simulation *simulation, int64_t most_steps,
                              struct fw_advance *done);
