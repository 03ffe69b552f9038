#include "image/colors.h"

#include <math.h>
#include <string.h>

// Green's cubehelix winds once and a half round the grays, so that its brightness is `height` itself.
static double on_helix(double height, int channel) {
  static const double across[3][2] = {{-0.14861, 1.78277}, {-0.29227, -0.90649}, {1.97294, 0}};
  const double angle = 2 * M_PI * (0.5 / 3 - 1.5 * height), radius = height * (1 - height) / 2;
  return height + radius * (across[channel][0] * cos(angle) + across[channel][1] * sin(angle));
}

static double from_blue_to_red(double height, int channel) {
  static const double ends[2][3] = {{0.05, 0.25, 0.65}, {0.7, 0.05, 0.1}};
  return 1 - fabs(2 * height - 1) * (1 - ends[height > 0.5][channel]);
}

struct image_palette image_make_palette(enum image_colors colors, struct image_range range) {
  struct image_palette palette = {range};
  for (int level = 0; level < IMAGE_LEVELS; level++) {
    const double height = level / (IMAGE_LEVELS - 1.0);
    for (int channel = 0; channel < 3; channel++)
      palette.colors[level][channel] =
          (uint8_t)lround(255 * (colors == IMAGE_GRAY    ? height
                                 : colors == IMAGE_HELIX ? on_helix(height, channel)
                                                         : from_blue_to_red(height, channel)));
    palette.colors[level][3] = 255;
  }
  return palette;
}

// Halved, so that the difference of any two is finite.
static double on_scale(double value, bool is_log) {
  return is_log ? log(value) : value / 2;
}

void image_paint(const struct image_palette *palette, const double *values, int64_t count, uint8_t *pixels) {
  static const uint8_t nothing[4] = {0};
  const struct image_range range = palette->range;
  const double low = on_scale(range.low, range.is_log), span = on_scale(range.high, range.is_log) - low;
#pragma omp parallel for
  for (int64_t i = 0; i < count; i++) {
    const double height = span != 0 ? (on_scale(values[i], range.is_log) - low) / span : 0.5;
    const int level = height >= 1  ? IMAGE_LEVELS - 1
                      : height > 0 ? (int)rint(height * (IMAGE_LEVELS - 1))
                                   : 0;
    memcpy(pixels + 4 * i, isnan(values[i]) ? nothing : palette->colors[level], 4);
  }
}
