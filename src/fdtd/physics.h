// Maxwell's equations on the Yee grid. Differences are not divided by h: the coefficients hold that.
// Compiled without fused multiply-adds, so that a cell has the same bits whichever tile or rank computes it.
#pragma once

#include "core/lanes.h"
#include "fdtd/kernels.h"

#define FDTD_SEGMENT (FW_LANES > 8 ? FW_LANES : 8)

#define FDTD_EACH(index, count) FW_UNROLL for (int index = 0; index < (count); index++)

struct fdtd_vector {
  lanes of[3];
};

// of[a][k] is the difference along axis a of component a + 1 + k.
struct fdtd_slopes {
  lanes of[3][2];
};

// H is updated with forward differences, and E with backward ones.
FW_KERNEL_INLINE lanes fdtd_slope(enum fdtd_field updated, lanes own, lanes beside) {
  return updated == FDTD_H ? beside - own : own - beside;
}

FW_KERNEL_INLINE struct fdtd_vector fdtd_curl(const struct fdtd_slopes *slopes) {
  struct fdtd_vector curl;
  FDTD_EACH (c, 3)
    curl.of[c] = slopes->of[(c + 1) % 3][0] - slopes->of[(c + 2) % 3][1];
  return curl;
}

FW_KERNEL_INLINE lanes fdtd_advance(enum fdtd_field field, lanes value, lanes coefficient, lanes curl) {
  return field == FDTD_H ? value - coefficient * curl : value + coefficient * curl;
}

// The CPML with K = 1 and alpha = 0, where c = b - 1. Steps psi, and returns the slope plus the new psi.
FW_KERNEL_INLINE lanes fdtd_stretch(lanes slope, lanes decay, lanes *psi) {
  const lanes stretched = decay * (*psi + slope);
  *psi = stretched - slope;
  return stretched;
}

// What psi must gain before a step for it to end the same, though its slope has gained `extra`.
FW_KERNEL_INLINE lanes fdtd_psi_offsetting(lanes extra, lanes decay) {
  return extra / decay - extra;
}

// Steps a pole's P and its change, both in units of dt/h, and returns the change: a current to take from the
// curl. The constants multiply the change, P, E and any `friction`: a further damping, as 1 - exp(-gamma dt).
FW_KERNEL_INLINE lanes fdtd_pole_step(const real constants[4], bool has_friction, lanes friction,
                                      lanes weighted_e, lanes *p, lanes *change) {
  lanes kept = constants[0] * *change, gained = constants[1] * *p + constants[2] * weighted_e;
  if (has_friction) {
    kept *= 1 - constants[3] * friction;
    gained *= 1 - (real)0.5 * (constants[3] * friction);
  }
  *change = kept + gained;
  *p += *change;
  return *change;
}
