#include "image/picture.h"

#include "core/counts.h"
#include "core/log.h"
#include "image/kernels.h"
#include "image/range.h"
#include "io/png_file.h"

#include <math.h>

enum { BAND_VALUES = 1 << 20, MOST_COLUMNS = 1 << 24, USUAL_MOST_PIXELS = 4096 };

// The picture is made in bands of rows. Only the plane's rows that a band lies between are read.
struct band {
  double *values, *y, *pixels;
};

struct picture {
  struct image_plane *plane;
  struct image_options options;
  int64_t band_height;
  struct band host, device;
  const double *x; // on the device
  struct fw_stream *stream;
  const struct image_kernels *kernels;
};

// Where the center of a pixel lies among `values` values.
static double place_of(int64_t pixel, int64_t pixels, int64_t values) {
  return fmin(fmax(((double)pixel + 0.5) * (double)values / (double)pixels - 0.5, 0), (double)values - 1);
}

static int64_t in_proportion(int64_t length, double factor) {
  return (int64_t)fmin(fmax(round((double)length * factor), 1), IMAGE_MOST_PIXELS);
}

static void settle_size(const struct image_plane *plane, struct image_options *options) {
  const double factor = options->width
                            ? (double)options->width / (double)plane->columns
                            : fmin(1, USUAL_MOST_PIXELS / (double)fw_max(plane->rows, plane->columns));
  options->width = in_proportion(plane->columns, factor);
  if (!options->height)
    options->height = in_proportion(plane->rows, factor);
}

static fw_status prepare(struct fw_arena *arena, const struct fw_device *device, struct picture *picture) {
  const int64_t width = picture->options.width, columns = picture->plane->columns;
  const int64_t height = picture->band_height = fw_divide_up(BAND_VALUES, fw_max(width, 2 * columns));
  double *x = FW_NEW(arena, double, width + IMAGE_PADDING);
  for (int64_t i = 0; i < width; i++)
    x[i] = place_of(i, width, columns);
  FW_TRY(fw_device_upload(device, &picture->x, x, (size_t)(width + IMAGE_PADDING) * sizeof *x));
  picture->host = (struct band){FW_NEW(arena, double, 2 * height * columns), FW_NEW(arena, double, height),
                                FW_NEW(arena, double, (height * width))};
  FW_TRY(fw_device_allocate(device, &picture->device.values, (size_t)(2 * height * columns) * sizeof *x));
  FW_TRY(fw_device_allocate(device, &picture->device.y, (size_t)height * sizeof *x));
  FW_TRY(fw_device_allocate(device, &picture->device.pixels, (size_t)(height * width) * sizeof *x));
  picture->kernels = FW_PICK_KERNELS(image_kernels, device->instructions, FW_DOUBLE);
  return fw_stream_create(device, &picture->stream);
}

// Packs the rows that the pixel rows from `first` on need, and gives those their places among them.
static fw_status read_band(const struct picture *picture, int64_t first, int64_t height, int64_t *packed) {
  struct image_plane *plane = picture->plane;
  int64_t next_row = 0;
  *packed = 0;
  for (int64_t j = 0; j < height; j++) {
    const double y = place_of(first + j, picture->options.height, plane->rows);
    const int64_t start = fw_max((int64_t)y, next_row), end = (int64_t)ceil(y) + 1;
    if (end > start) {
      FW_TRY(image_read_rows(plane, start, end - start, picture->options.range.is_log,
                             picture->host.values + *packed * plane->columns));
      *packed += end - start;
      next_row = end;
    }
    picture->host.y[j] = y - (double)(next_row - *packed);
  }
  return FW_OK;
}

static fw_status resample_band(const struct picture *picture, int64_t first, int64_t height) {
  const struct band *host = &picture->host, *device = &picture->device;
  const int64_t width = picture->options.width, columns = picture->plane->columns;
  struct fw_stream *stream = picture->stream;
  int64_t rows = 0;
  FW_TRY(read_band(picture, first, height, &rows));
  FW_TRY(fw_stream_copy(stream, device->values, host->values, (size_t)(rows * columns) * sizeof(double)));
  FW_TRY(fw_stream_copy(stream, device->y, host->y, (size_t)height * sizeof(double)));
  FW_TRY(
      picture->kernels->resample(stream, (struct image_resampling){device->values, picture->x, device->y,
                                                                   columns, width, height, device->pixels}));
  FW_TRY(fw_stream_copy(stream, host->pixels, device->pixels, (size_t)(height * width) * sizeof(double)));
  return fw_stream_wait(stream);
}

static fw_status write_bands(struct fw_arena *arena, const struct picture *picture, const char *path) {
  const int64_t width = picture->options.width;
  const struct image_palette palette = image_make_palette(picture->options.colors, picture->options.range);
  uint8_t *colors = FW_NEW(arena, uint8_t, 4 * width * picture->band_height);
  struct fw_png *png = NULL;
  FW_TRY(fw_png_begin(arena, path, width, picture->options.height, &png));
  for (int64_t end = picture->options.height; end > 0; end -= picture->band_height) {
    const int64_t height = fw_min(end, picture->band_height);
    FW_TRY(resample_band(picture, end - height, height));
    image_paint(&palette, picture->host.pixels, height * width, colors);
    for (int64_t j = height - 1; j >= 0; j--)
      FW_TRY(fw_png_write_row(png, colors + 4 * j * width));
  }
  return fw_png_finish(png);
}

fw_status image_write_picture(const struct fw_device *device, const char *place, const char *dataset,
                              struct image_options options, const char *path) {
  FW_LOCAL_ARENA(arena);
  struct image_plane *plane = NULL;
  FW_TRY(image_open_plane(&arena, place, dataset, options.slices, &plane));
  if (plane->columns > MOST_COLUMNS)
    return fw_refuse("%s has %ld columns; a picture is made from at most %d", dataset, plane->columns,
                     MOST_COLUMNS);
  settle_size(plane, &options);
  struct image_range *range = &options.range;
  if (!options.has_range)
    FW_TRY(image_find_range(plane, range));
  if (!options.has_range && options.colors == IMAGE_SIGNED && !range->is_log) {
    range->high = fmax(fabs(range->low), fabs(range->high));
    range->low = -range->high;
  }
  struct picture picture = {plane, options};
  FW_TRY(prepare(&arena, device, &picture));
  FW_TRY(write_bands(&arena, &picture, path));
  fw_say("%s: %ld x %ld pixels from %ld x %ld %s, %s from %.6g to %.6g, on the %s", path, options.width,
         options.height, plane->columns, plane->rows,
         plane->is_complex || range->is_log ? "magnitudes" : "values", range->is_log ? "log" : "linear",
         range->low, range->high, device->is_gpu ? "GPU" : "CPU");
  return FW_OK;
}
