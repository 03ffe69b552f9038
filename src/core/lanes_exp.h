// Exponentials over `lanes`, good to about two roundings. Arguments are cut off at +-LANES_EXP_LIMIT, where
// the result and its inverse are still normal numbers.
#pragma once

#include "core/lanes.h"

#define LANES_EXP_LIMIT FW_BY_PRECISION(86, 700)

// The power of 2 that is nearest to exp(x), and its exponent. Within the limit only.
FW_KERNEL_INLINE lanes lanes_power_near_exp(lanes x, lanes *exponent) {
  // Adding `shift` rounds to a whole number, and leaves that number's biased exponent in the lowest bits.
  const real shift = FW_BY_PRECISION(0x1.8p23F + 127, 0x1.8p52 + 1023);
  const lanes shifted = x * REAL(M_LOG2E) + shift;
  *exponent = shifted - shift;
  return lanes_from_bits((lanes_to_bits(shifted) & FW_BY_PRECISION(0xff, 0x7ff)) << FW_MANTISSA_BITS);
}

// (exp(t) - 1 - t) / t^2 for |t| <= ln(2)/2, by a Chebyshev fit.
FW_KERNEL_INLINE lanes lanes_exp_tail(lanes t) {
#if FW_BITS == 64
  // Even and odd powers apart, to halve the chain of dependent operations.
  const lanes s = t * t;
  const lanes even =
      0.5000000000000001 +
      s * (0.041666666666623824 +
           s * (0.0013888888917367081 + s * (2.4801521057868204e-05 + s * 2.7620201591031547e-07)));
  const lanes odd =
      0.16666666666666669 +
      s * (0.008333333333330039 +
           s * (0.00019841269863171557 + s * (2.7557268276905696e-06 + s * 2.5100472505694996e-08)));
  return even + t * odd;
#else
  return 0.5F + t * (0.166665767F + t * (0.0416665542F + t * (0.00836323288F + t * 0.00139262508F)));
#endif
}

// exp(x) = power (1 + rest), where the power is one of 2.
struct lanes_exp_parts {
  lanes power, rest;
};

FW_KERNEL_INLINE struct lanes_exp_parts lanes_split_exp(lanes x) {
  x = lanes_max(lanes_min(x, lanes_of(LANES_EXP_LIMIT)), lanes_of(-LANES_EXP_LIMIT));
  lanes twos;
  const lanes power = lanes_power_near_exp(x, &twos);
  const real ln2_head = FW_BY_PRECISION(0x1.62e4p-1F, 0x1.62e42feep-1);
  const real ln2_tail = FW_BY_PRECISION(1.42860682e-6F, 1.90821492927058770e-10);
  const lanes t = (x - twos * ln2_head) - twos * ln2_tail;
  const struct lanes_exp_parts parts = {power, t + t * t * lanes_exp_tail(t)};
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
