// A plane of a dataset as a PNG file.
#pragma once

#include "core/device.h"
#include "image/colors.h"

enum { IMAGE_MOST_PIXELS = 65536 }; // along a side

struct image_options {
  int64_t width, height; // 0 keeps the plane's proportions, and two 0 its size, up to 4096 pixels a side
  const char *slices;
  enum image_colors colors;
  struct image_range range;
  bool has_range;
};

// Row 0 is at the bottom, and the picture's edges are those of the outer values' cells. Not collective.
fw_status image_write_picture(const struct fw_device *device, const char *place, const char *dataset,
                              struct image_options options, const char *path);
