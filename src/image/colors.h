// From values to colors.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum image_colors { IMAGE_HELIX, IMAGE_GRAY, IMAGE_SIGNED };
enum { IMAGE_LEVELS = 256 };

// The values of the first and the last color. Those of a logarithmic range are positive.
struct image_range {
  double low, high;
  bool is_log;
};

struct image_palette {
  struct image_range range;
  uint8_t colors[IMAGE_LEVELS][4];
};

struct image_palette image_make_palette(enum image_colors colors, struct image_range range);

// Fills pixels[count][4]. Values beyond the range get its ends' colors, and NaN is transparent.
void image_paint(const struct image_palette *palette, const double *values, int64_t count, uint8_t *pixels);
