// Fits damped exponentials to a trace, by the matrix pencil.
#pragma once

#include "core/arena.h"
#include "fdtd/imaginary.h"

#include <stdbool.h>

struct fdtd_resonance {
  double complex frequency; // the trace goes as exp(-2 pi i frequency t)
  double amplitude;         // at its first sample
};

struct fdtd_fit {
  const double complex *trace;
  int64_t count;
  double dt;
  double low, high; // the band
  double noise;     // as a share of the trace's largest value
};

enum { FDTD_FEWEST_FIT_SAMPLES = 200 };

// Lists, by rising frequency, those in the band that stand above the noise and that a second fit confirms.
fw_status fdtd_find_resonances(struct fw_arena *arena, const struct fdtd_fit *fit,
                               struct fdtd_resonance **found, int64_t *count);
