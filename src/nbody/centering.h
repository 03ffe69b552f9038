// Single precision rounds positions in the frame, so there the frame follows the bulk of the bodies: a
// cluster on an orbit would leave one that went straight on.
#pragma once

#include "nbody/system.h"

// Moves the frame to where most bodies are at `now`, and aims it at where they will be. Returns the time at
// which that is due again: before they have strayed by their own spread. The host's state must be current,
// and is then to be sent.
double nbody_center_frame(struct nbody_system *system, double now);
