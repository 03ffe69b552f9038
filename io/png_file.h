// Writes a PNG file row by row, from the top. It gets its name only when it is whole.
#pragma once

#include "core/arena.h"

struct fw_png;

// Pixels have 8 bits each of red, green, blue and opacity. A file that is not finished ends with the arena.
fw_status fw_png_begin(struct fw_arena *arena, const char *path, int64_t width, int64_t height,
                       struct fw_png **png);
fw_status fw_png_write_row(struct fw_png *png, const uint8_t *pixels);
fw_status fw_png_finish(struct fw_png *png);
