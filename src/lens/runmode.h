// The maps that a .par file's runmode section asks Lenstool for.
#pragma once

#include "lens/map.h"

enum { LENS_MOST_RUNMODE_MAPS = 6 };

// Each request is a copy of `common`, which gives the method, the precision and the user's source redshift,
// with the line's own grid, redshift and FITS files. `places` are the lines.
fw_status lens_read_runmode(struct fw_arena *arena, const struct lens_model *model,
                            const struct lens_map_request *common,
                            struct lens_map_request requests[LENS_MOST_RUNMODE_MAPS],
                            const char *places[LENS_MOST_RUNMODE_MAPS], int *count);
