// Arc tangents and logarithms of ratios, good to a few roundings. Taking numerator and denominator apart lets
// the range reduction and the ratio share one division, which makes them about twice as fast as the
// libraries'. The polynomials are Chebyshev fits. All arguments are finite.
#pragma once

#include "core/lanes.h"

// atan(t) for |t| <= tan(pi/8).
FW_KERNEL_INLINE lanes lanes_small_atan(lanes t) {
  const lanes s = t * t;
#if FW_BITS == 64
  // Even and odd powers apart, to halve the chain of dependent operations.
  const lanes s2 = s * s;
  const lanes even =
      -0.33333333333333246 +
      s2 * (-0.14285714266036751 +
            s2 * (-0.090908524315054874 + s2 * (-0.066495897201855617 + s2 * -0.044828504497084691)));
  const lanes odd =
      0.19999999999898056 +
      s2 * (0.11111109632646955 +
            s2 * (0.076910528883812472 + s2 * (0.05736185185327642 + s2 * 0.022743902656055521)));
  return t + t * s * (even + s * odd);
#else
  return t + t * s * (-0.333332865F + s * (0.199912277F + s * (-0.140239498F + s * 0.0851959798F)));
#endif
}

// atanh(t) for |t| <= 0.2.
FW_KERNEL_INLINE lanes lanes_small_atanh(lanes t) {
  const lanes s = t * t;
#if FW_BITS == 64
  const lanes high = 0.11111091509709947 +
                     s * (0.090922986244947215 + s * (0.076420106127816429 + s * 0.075578018170521714));
  return t + t * s * (0.33333333333333468 + s * (0.19999999999670812 + s * (0.14285714417011103 + s * high)));
#else
  return t + t * s * (0.333333568F + s * (0.199894873F + s * 0.149785208F));
#endif
}

// atan(n/d) for d > 0.
FW_KERNEL_INLINE lanes lanes_atan_ratio(lanes n, lanes d) {
  const real tan_pi_8 = REAL(0.41421356237309503);
  const lanes size = lanes_abs(n), zero = lanes_of(0), one = lanes_of(1);
  const lane_mask is_large = size > tan_pi_8 * d;
  lanes eighths = zero;
  if (lanes_any(is_large)) {
    // Turn (d, n) back by an eighth or a quarter of the circle.
    const lanes sine = lanes_select(is_large, lanes_select(n < 0, -one, one), zero);
    const lanes cosine = lanes_select(tan_pi_8 * size > d, zero, one);
    const lanes turned_n = cosine * n - sine * d;
    d = cosine * d + sine * n;
    n = turned_n;
    eighths = sine * (2 - cosine);
  }
  return eighths * REAL(M_PI_4) + lanes_small_atan(n * lanes_inverse(d));
}

// A power of two that is within a factor of 1.5 of a/b, for positive a and b, and its exponent.
FW_KERNEL_INLINE lanes lanes_power_near_ratio(lanes a, lanes b, lanes *exponent) {
  const real_bits unit = (real_bits)1 << FW_MANTISSA_BITS, bias = FW_BY_PRECISION(127, 1023);
  const lane_bits power = (lanes_to_bits(a) - lanes_to_bits(b) + (unit / 2 + bias * unit)) & -unit;
  // A small integer in the mantissa of 2^FW_MANTISSA_BITS is that integer, without a conversion.
  *exponent =
      lanes_from_bits((power >> FW_MANTISSA_BITS) | (bias + FW_MANTISSA_BITS) * unit) - (real)(unit + bias);
  return lanes_from_bits(power);
}

// ln(a/b)/2 for positive a and b.
FW_KERNEL_INLINE lanes lanes_half_log_ratio(lanes a, lanes b) {
  lanes exponent;
  const lanes scaled = b * lanes_power_near_ratio(a, b, &exponent);
  return exponent * REAL(M_LN2 / 2) + lanes_small_atanh((a - scaled) * lanes_inverse(a + scaled));
}

// ln(1 + excess/base)/2 for base > 0 and excess > -base. Keeps its relative precision where the excess is
// small.
FW_KERNEL_INLINE lanes lanes_half_log1p_ratio(lanes excess, lanes base) {
  lanes exponent = lanes_of(0), sum = excess + 2 * base;
  if (lanes_any(lanes_abs(excess) > REAL(0.24) * base)) {
    const lanes shift = (lanes_power_near_ratio(base + excess, base, &exponent) - 1) * base;
    excess -= shift;
    sum += shift;
  }
  return exponent * REAL(M_LN2 / 2) + lanes_small_atanh(excess * lanes_inverse(sum));
}
