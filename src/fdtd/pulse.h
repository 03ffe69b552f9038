// exp(-(t - t0)^2/(2 tau^2)) sin(2 pi f0 (t - t0)) with t0 = 6 tau, from 0 to 12 tau. Its mean is zero.
#pragma once

#include "core/inline.h"
#include "fdtd/imaginary.h"

#include <math.h>

struct fdtd_pulse {
  double f0, tau;
};

FW_INLINE double fdtd_pulse_length(struct fdtd_pulse pulse) {
  return 12 * pulse.tau;
}

FW_INLINE double fdtd_pulse_at(struct fdtd_pulse pulse, double time) {
  const double late = time - 6 * pulse.tau, widths = late / pulse.tau;
  return fabs(widths) > 6 ? 0 : exp(-widths * widths / 2) * sin(2 * M_PI * pulse.f0 * late);
}

// The standard deviation of its spectrum.
FW_INLINE double fdtd_pulse_width(struct fdtd_pulse pulse) {
  return 1 / (2 * M_PI * pulse.tau);
}

// Its integral with exp(2 pi i f t).
FW_INLINE double complex fdtd_pulse_spectrum(struct fdtd_pulse pulse, double frequency) {
  const double below = (frequency - pulse.f0) / fdtd_pulse_width(pulse);
  const double above = (frequency + pulse.f0) / fdtd_pulse_width(pulse);
  return pulse.tau * sqrt(M_PI / 2) * (exp(-below * below / 2) - exp(-above * above / 2)) *
         cexp((12 * M_PI * frequency * pulse.tau + M_PI / 2) * FDTD_I);
}
