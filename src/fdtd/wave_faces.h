// The incident wave is that of one medium, so all faces on which a plane wave enters must lie in it.
#pragma once

#include "fdtd/sources.h"

// Sets the source's eps and mu, and refuses faces that meet anything else. Beyond the first point it looks
// only while `effort` lasts, which is spent in tests of one object against one box.
fw_status fdtd_check_wave_faces(const struct fdtd_scene *scene, struct fdtd_source *source, double *effort);
