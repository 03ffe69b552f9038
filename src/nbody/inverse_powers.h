// q^(-3/2) and q^(-1/2) from the hardware's estimate, each over a gain that its sums are multiplied by later.
//
// They are series in the estimate's residual. Leaving the highest coefficient to the gain, and shifting the
// residual so that the next one vanishes, saves an operation in every pair.
#pragma once

#include "core/lanes.h"

// As many as the precision needs.
#define NBODY_TERMS ((FW_MANTISSA_BITS + FW_ESTIMATE_BITS - 1) / FW_ESTIMATE_BITS)

#define NBODY_CUBE_GAIN (NBODY_TERMS == 1 ? 1 : NBODY_TERMS == 2 ? 1.5 : NBODY_TERMS == 3 ? 1.875 : 2.1875)
#define NBODY_ROOT_GAIN (NBODY_TERMS == 1 ? 1 : NBODY_TERMS == 2 ? 0.5 : NBODY_TERMS == 3 ? 0.375 : 0.3125)

FW_KERNEL_INLINE lanes nbody_inverse_cube(lanes q) {
  if (FW_ESTIMATE_BITS == FW_BITS) // the hardware has no estimate
    return 1 / (q * lanes_sqrt(q));
  const lanes y = lanes_estimate_rsqrt(q), y2 = y * y, y3 = y2 * y;
  if (NBODY_TERMS == 1)
    return y3;
  if (NBODY_TERMS == 2)
    return y3 * (REAL(5.0 / 3) - q * y2);
  if (NBODY_TERMS == 3) {
    const lanes t = REAL(1.4) - q * y2;
    return y3 * (t * t + REAL(28.0 / 75));
  }
  const lanes t = REAL(9.0 / 7) - q * y2;
  return y3 * ((t * t + REAL(108.0 / 245)) * t + REAL(528.0 / 1715));
}

FW_KERNEL_INLINE lanes nbody_inverse_root(lanes q) {
  const lanes y = lanes_estimate_rsqrt(q);
  if (NBODY_TERMS == 1)
    return y;
  const lanes y2 = y * y;
  if (NBODY_TERMS == 2)
    return y * (3 - q * y2);
  if (NBODY_TERMS == 3) {
    const lanes t = REAL(5.0 / 3) - q * y2;
    return y * (t * t + REAL(20.0 / 9));
  }
  const lanes t = REAL(1.4) - q * y2;
  return y * ((t * t + REAL(1.12)) * t + REAL(2.688));
}
