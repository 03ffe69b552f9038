// Every image of a source, by branch and bound.
//
// A square that is large enough to hold all images is quartered again and again. A square is dropped when
// bounds on the deflection show that it cannot map onto the source. When they show that it holds one image at
// most, Newton's method looks for that. So no grid limits how close a pair of images may be, or how near to a
// galaxy.
#pragma once

#include "lens/probe.h"

struct lens_source {
  double x, y, nearness; // a nearness of NaN has no images
};

// By Morse index.
enum lens_image_kind { LENS_MINIMUM, LENS_SADDLE, LENS_MAXIMUM };

struct lens_image {
  int64_t source;
  double x, y, mu;
  double delay; // in days after the source's first image
  int32_t kind;
  double spacing; // no other image is as near as this
};

struct lens_images {
  struct lens_image *images; // by source, then by arrival
  int64_t count;
  bool *are_complete; // for each source: the count of parities is right
};

// Sources to be searched for in the model that a probe holds.
struct lens_request {
  struct lens_probe *probe;
  const struct lens_source *sources;
  int64_t count;
  struct lens_images *found;
};

// On this rank alone. There are at most LENS_MOST_PROBES requests, each with a probe of its own.
fw_status lens_find_images(struct fw_arena *arena, const struct lens_request *requests, int count);
