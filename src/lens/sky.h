// Lenstool's frame: arcsec from a reference point, x to the west and y to the north, by a linear rule.
#pragma once

#include "io/text.h"

struct lens_reference {
  bool is_set;
  double ra, dec; // degrees
};

void lens_sky_to_frame(const struct lens_reference *reference, double ra, double dec, double *x, double *y);
void lens_frame_to_sky(const struct lens_reference *reference, double x, double y, double *ra, double *dec);

// "3 RA Dec" in degrees, "1 hh:mm:ss.s dd:mm:ss.s", or "0", which sets none.
fw_status lens_read_reference(struct fw_span words, const char *place, struct lens_reference *reference);
