// The surface of a medium with a negative eps guides waves whose energy runs against their phase, and a PML
// amplifies those: by twice its own rate, times the -eps E^2 of the component normal to the surface. Damping
// that component's poles at the same rate makes up for it.
#pragma once

#include "fdtd/scene.h"

// Sets scene->damped, and says so.
void fdtd_choose_friction(const struct fw_job *job, struct fdtd_scene *scene);
