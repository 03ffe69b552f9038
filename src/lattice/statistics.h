// Means and errors of a Markov chain's measurements. What a series is too short for is NaN.
#pragma once

#include <stdint.h>

struct lattice_average {
  double mean, error, tau_int;
};

// Of values[0], values[stride], ...; the window is the first that is six times the tau_int that it gives.
struct lattice_average lattice_average_of(const double *values, int64_t count, int64_t stride);

// `count` rows of `columns` values, `stride` apart.
struct lattice_rows {
  const double *values;
  int64_t count, stride;
  int columns;
};

// A function of the columns' means.
typedef double lattice_estimator(const double *means, const void *context);

// By the jackknife, over at least 20 bins where there are rows for them, each longer than 5 tau_int where it
// can be.
struct lattice_average lattice_jackknife(struct lattice_rows rows, double tau_int,
                                         lattice_estimator *estimator, const void *context);

// The m at which cosh m (t - duration / 2) falls from t to t + 1 as the correlator does.
double lattice_effective_mass(const double *correlator, int duration, int t);

// The m of a fit of A cosh m (t - duration / 2) to the folded correlator, with equal relative weights.
double lattice_fit_mass(const double *correlator, int duration, int first, int last);

// Where t^2 E, and the root of where t d/dt of it, first reach 0.3, for energies that are `step` apart.
double lattice_t0(const double *energies, int64_t count, double step);
double lattice_w0(const double *energies, int64_t count, double step);
