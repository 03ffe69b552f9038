// From a case to a simulation that knows what it will cost.
#pragma once

#include "fdtd/simulation.h"

// Collective.
fw_status fdtd_plan(struct fw_job *job, struct fdtd_simulation *simulation);
