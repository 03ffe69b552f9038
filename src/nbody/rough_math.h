// Roots and ratios of doubles to about 40 bits, which is enough to choose a step by. A GPU's exact ones each
// end in a branch, so that none overlaps another.
#pragma once

#include "core/lanes.h"

#ifdef __CUDACC__

FW_KERNEL_INLINE double nbody_rough_sqrt(double value) {
  double estimate;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(value + 0x1p-1000));
  const double root = value * estimate;
  return root + 0.5 * root * (1 - root * estimate);
}

FW_KERNEL_INLINE double nbody_rough_ratio(double above, double below) {
  double estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(below));
  return above * estimate * (2 - below * estimate);
}

#else

FW_INLINE double nbody_rough_sqrt(double value) {
  return sqrt(value);
}

FW_INLINE double nbody_rough_ratio(double above, double below) {
  return above / below;
}

#endif
