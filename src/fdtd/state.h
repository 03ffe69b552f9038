// What a checkpoint holds, as global arrays on the solver's own axes. All of it is collective.
#pragma once

#include "fdtd/simulation.h"

// Finds the box that each material's poles take. Needs the medium.
fw_status fdtd_create_pole_store(struct fdtd_simulation *simulation);

void fdtd_describe_state(struct fdtd_simulation *simulation, struct fw_contents *state);

// Fills the ghosts between the ranks of a restored state, after fdtd_enter_member.
fw_status fdtd_complete_state(struct fdtd_simulation *simulation);

// Before passes. A GPU needs the poles of ghosts that a CPU, which may have taken the passes so far, does not
// step.
fw_status fdtd_ready_poles(struct fdtd_simulation *simulation);
