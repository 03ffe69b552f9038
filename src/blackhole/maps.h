// The quantities of a ray, as layers of a sheet: the same for an image and for a list of points.
#pragma once

#include "blackhole/setup.h"

// Gives the sheet a layer under `group` for each map whose bit is set.
void bh_add_map_layers(const struct bh_setup *setup, const char *group, uint64_t maps,
                       struct fw_sheet *sheet);

// Points the task's maps at those layers of a band, from element `first` on.
void bh_aim_at_layers(const struct bh_setup *setup, uint64_t maps, const struct fw_band *band, int64_t first,
                      struct bh_pixels *task);
