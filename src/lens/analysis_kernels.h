// The second table that a back end supplies, in double precision: bounds for the image search, statistics,
// and the signs of a map. All pointers are to device memory.
#pragma once

#include "lens/kernels.h"

// Limits on one halo's deflection and its derivatives, for Dls/Ds = 1. With p the halo's elliptical distance,
// which includes its core: |alpha| <= deflection, |Hessian| <= inner/p, and |second derivative of alpha| <=
// min(inner, outer/p)/p^2.
struct lens_envelope {
  double x, y, cosine, sine, q2, q2_w2;
  double deflection, inner, outer;
  double ratio_offset, ratio_slope;
};

// Discs in the image plane. The arrays are padded to a multiple of LENS_POINT_BLOCK.
struct lens_disc_list {
  const struct lens_envelope *envelopes;
  int envelope_count;
  const double *x, *y, *nearness, *radius;
  int64_t count;
  double *slack; // receives how far, within the disc, alpha can stray from its tangent plane at the centre
  double *curvature; // receives a bound on its second derivative there; infinite over a singular centre
};

enum lens_statistic { LENS_MEAN, LENS_STD, LENS_P16, LENS_P50, LENS_P84, LENS_STATISTICS };

// A window of values for each sample. `values` may be read for LENS_POINT_BLOCK beyond its end.
struct lens_sample_window {
  const double *values; // [sample], in steps of `sample_step`, [row][column]
  int64_t samples, sample_step, rows, columns;
  double *to[LENS_STATISTICS]; // [row], in steps of `row_step`, [column]
  int64_t row_step;
};

// Each row becomes words of 32 bits, lowest first, which are set where the value is negative.
struct lens_signs {
  const double *values;
  int64_t rows, columns;
  uint32_t *bits;
};

FW_INLINE int64_t lens_sign_words(int64_t columns) {
  return fw_divide_up(columns, 32);
}

// A singular centre, where mu is NaN, counts as negative, like the saddles round it.
FW_INLINE bool lens_is_negative(double mu) {
  return !(mu > 0);
}

struct lens_analysis_kernels {
  fw_status (*bound_discs)(struct fw_stream *stream, const struct lens_disc_list *list);
  fw_status (*summarise)(struct fw_stream *stream, const struct lens_sample_window *window);
  fw_status (*pack_signs)(struct fw_stream *stream, const struct lens_signs *signs);
};
FW_DECLARE_KERNELS(lens_analysis_kernels);
