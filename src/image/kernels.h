// What a back end supplies.
#pragma once

#include "core/device.h"

enum { IMAGE_PADDING = 8 }; // the most doubles in a vector

// Pixel (i, j) is `values`, of `columns` to a row, at column x[i] and row y[j]; these are fractional, and lie
// within the values. x is followed by IMAGE_PADDING further such places. All of it is on the device.
struct image_resampling {
  const double *values, *x, *y;
  int64_t columns, width, height;
  double *pixels;
};

struct image_kernels {
  fw_status (*resample)(struct fw_stream *stream, struct image_resampling task);
};
FW_DECLARE_KERNELS(image_kernels);
