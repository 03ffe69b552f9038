// Critical lines and caustics as DS9 region files.
#pragma once

#include "lens/critical_lines.h"

fw_status lens_write_regions(const char *path, const struct lens_lines *lines,
                             const struct lens_reference *reference, bool caustics);
