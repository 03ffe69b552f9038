// The range that a plane is shown over, where the user gives none.
#pragma once

#include "image/colors.h"
#include "image/plane.h"

// From the least to the greatest finite value, in at most 4096 evenly spaced rows. Where 98 % of the values
// lie in a fifth of that, as beside a pole, it is theirs. `range->is_log` is given.
fw_status image_find_range(struct image_plane *plane, struct image_range *range);
