// What results.h5 holds.
#pragma once

#include "fdtd/simulation.h"

// Collective. Also says the chief results.
fw_status fdtd_describe_results(struct fdtd_simulation *simulation, struct fw_contents *results);
