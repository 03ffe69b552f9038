#include "lens/sky.h"

#include <math.h>
#include <string.h>

static double arcsec_per_degree_of_ra(const struct lens_reference *reference) {
  return 3600 * cos(reference->dec * M_PI / 180);
}

void lens_sky_to_frame(const struct lens_reference *reference, double ra, double dec, double *x, double *y) {
  *x = -remainder(ra - reference->ra, 360) * arcsec_per_degree_of_ra(reference);
  *y = (dec - reference->dec) * 3600;
}

void lens_frame_to_sky(const struct lens_reference *reference, double x, double y, double *ra, double *dec) {
  *ra = reference->ra - x / arcsec_per_degree_of_ra(reference);
  *dec = reference->dec + y / 3600;
}

// A zero keeps its sign, so that -00:30:00 is south.
static bool parse_sexagesimal(struct fw_span text, double *value) {
  *value = 0;
  for (int part = 0; part < 3; part++) {
    const char *colon = memchr(text.start, ':', text.length);
    const size_t length = colon ? (size_t)(colon - text.start) : text.length;
    double number = 0;
    if ((part < 2) != (colon != NULL) || !fw_parse_number((struct fw_span){text.start, length}, &number) ||
        (part > 0 && (number < 0 || number > 60)))
      return false;
    *value = part ? *value + copysign(number, *value) / pow(60, part) : number;
    if (colon)
      text = (struct fw_span){colon + 1, text.length - length - 1};
  }
  return true;
}

fw_status lens_read_reference(struct fw_span words, const char *place, struct lens_reference *reference) {
  const struct fw_span form = fw_next_word(&words), ra = fw_next_word(&words), dec = fw_next_word(&words);
  *reference = (struct lens_reference){0};
  if (fw_span_is(form, "0"))
    return FW_OK;
  if (fw_span_is(form, "3")) {
    reference->is_set = fw_parse_number(ra, &reference->ra) && fw_parse_number(dec, &reference->dec);
  } else if (fw_span_is(form, "1")) {
    reference->is_set = parse_sexagesimal(ra, &reference->ra) && parse_sexagesimal(dec, &reference->dec);
    reference->ra *= 15;
  }
  if (!reference->is_set || fabs(reference->dec) >= 90)
    return fw_refuse("%s: a reference point is `3 RA Dec` in degrees or `1 hh:mm:ss.s dd:mm:ss.s`, with Dec "
                     "between -90 and 90",
                     place);
  return FW_OK;
}
