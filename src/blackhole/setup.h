// What the parts of a run share: the image, the points, the line profile, the spectrum and the disk's table.
#pragma once

#include "blackhole/sweep.h"

struct bh_setup {
  struct fw_job *job;
  const struct blackhole_kernels *kernels;
  enum fw_element real; // of the kernels
  enum bh_method method;
  int steps;
  struct bh_sweep sweep;
  const struct bh_scene *device_scenes;

  struct bh_upload *uploads;
  int64_t upload_count;
};

// A part is planned if the case has its key.
struct bh_part {
  const char *key;
  fw_status (*plan)(struct bh_setup *setup, void **self);                  // adds its sheets
  void (*describe_results)(const void *self, struct fw_contents *results); // may be NULL
};

extern const struct bh_part bh_image_part, bh_points_part, bh_line_profile_part, bh_spectrum_part,
    bh_disk_part;

// Has bh_upload set the pointer at `pointer` to a copy on the device, padded for reading by lanes.
void bh_plan_upload(struct bh_setup *setup, void *pointer, const void *host, size_t bytes);
void bh_plan_directions(struct bh_setup *setup, struct bh_directions *directions, int count);
fw_status bh_upload(const struct bh_setup *setup);
