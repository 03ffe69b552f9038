// Exponentials over `lanes`, good to about two roundings. Arguments are cut off at +-LANES_EXP_LIMIT, where
// the result and its inverse are still normal numbers.
#pragma once

#include "core/lanes.h"

#define LANES_EXP_LIMIT FW_BY_PRECISION(86, 700)

// exp(x) = power (1 + rest), where the power is one of 2.
struct lanes_exp_parts {
  lanes power, rest;
};

FW_KERNEL_INLINE struct lanes_exp_parts lanes_split_exp(lanes x) {
  x = lanes_max(lanes_min(x, lanes_of(LANES_EXP_LIMIT)), lanes_of(-LANES_EXP_LIMIT));
  // Adding `shift` rounds to a whole number, and leaves that number's biased exponent in the lowest bits.
  const real shift = FW_BY_PRECISION(0x1.8p23F + 127, 0x1.8p52 + 1023);
  const lanes shifted = x * REAL(1.4426950408889634) + shift, twos = shifted - shift;
  const real ln2_head = FW_BY_PRECISION(0x1.62e4p-1F, 0x1.62e42feep-1);
  const real ln2_tail = FW_BY_PRECISION(1.42860682e-6F, 1.90821492927058770e-10);
  const lanes t = (x - twos * ln2_head) - twos * ln2_tail;

  const real inverse_factorials[] = {REAL(1. / 2),        REAL(1. / 6),         REAL(1. / 24),
                                     REAL(1. / 120),      REAL(1. / 720),       REAL(1. / 5040),
                                     REAL(1. / 40320),    REAL(1. / 362880),    REAL(1. / 3628800),
                                     REAL(1. / 39916800), REAL(1. / 479001600), REAL(1. / 6227020800)};
  const int last = FW_BY_PRECISION(5, 11);
  lanes series = lanes_of(inverse_factorials[last]);
  FW_UNROLL
  for (int term = last - 1; term >= 0; term--)
    series = series * t + inverse_factorials[term];
  const lane_bits exponent = lanes_to_bits(shifted) & FW_BY_PRECISION(0xff, 0x7ff);
  const struct lanes_exp_parts parts = {lanes_from_bits(exponent << FW_MANTISSA_BITS), t + t * t * series};
  return parts;
}

FW_KERNEL_INLINE lanes lanes_exp(lanes x) {
  const struct lanes_exp_parts parts = lanes_split_exp(x);
  return parts.power + parts.power * parts.rest;
}

FW_KERNEL_INLINE lanes lanes_expm1(lanes x) {
  const struct lanes_exp_parts parts = lanes_split_exp(x);
  return (parts.power - 1) + parts.power * parts.rest;
}
