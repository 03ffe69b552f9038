#include "lattice/statistics.h"

#include "core/arena.h"
#include "core/counts.h"

#include <math.h>

enum { FEWEST_BINS = 20, MOST_BINS = 200, BISECTIONS = 100 };
enum { SINGLE_LAGS = 256 }; // later ones are sampled, so that a series that drifts costs no more than N log N
static const double heaviest_mass = 30, flow_scale = 0.3;

static double autocovariance(const double *deviations, int64_t count, int64_t lag) {
  double sum = 0;
  for (int64_t i = 0; i + lag < count; i++)
    sum += deviations[i] * deviations[i + lag];
  return sum / (double)(count - lag);
}

struct lattice_average lattice_average_of(const double *values, int64_t count, int64_t stride) {
  FW_LOCAL_ARENA(arena);
  double mean = 0, *deviations = FW_NEW(&arena, double, count);
  for (int64_t i = 0; i < count; i++)
    mean += values[i * stride];
  mean /= (double)count;
  if (count < 2)
    return (struct lattice_average){mean, NAN, NAN};
  for (int64_t i = 0; i < count; i++)
    deviations[i] = values[i * stride] - mean;
  const double variance = autocovariance(deviations, count, 0);
  double tau = 0.5;
  for (int64_t window = 0; variance > 0 && window < count / 2 && (double)window < 6 * tau;) {
    const int64_t lags = 1 + window / SINGLE_LAGS * 2; // the middle one stands for all
    tau += (double)lags * autocovariance(deviations, count, window + (lags + 1) / 2) / variance;
    window += lags;
  }
  // The noise of a short series can take tau to zero and below, so it never counts as better than
  // independent.
  tau = fmax(tau, 0.5);
  return (struct lattice_average){mean, sqrt(2 * tau * variance / (double)count), tau};
}

struct lattice_average lattice_jackknife(struct lattice_rows rows, double tau_int,
                                         lattice_estimator *estimator, const void *context) {
  FW_LOCAL_ARENA(arena);
  const int64_t long_bins = tau_int > 0 ? (int64_t)((double)rows.count / ceil(5 * tau_int)) : 0;
  const int64_t bins = fw_min(rows.count, fw_min(fw_max(long_bins, FEWEST_BINS), MOST_BINS));
  double *totals = FW_NEW(&arena, double, rows.columns), *means = FW_NEW(&arena, double, rows.columns);
  for (int64_t row = 0; row < rows.count; row++)
    for (int column = 0; column < rows.columns; column++)
      totals[column] += rows.values[row * rows.stride + column];
  for (int column = 0; column < rows.columns; column++)
    means[column] = totals[column] / (double)rows.count;
  const double whole = estimator(means, context);
  if (bins < 2)
    return (struct lattice_average){whole, NAN, tau_int};
  double sum = 0, squares = 0;
  for (int64_t bin = 0; bin < bins; bin++) {
    const int64_t first = bin * rows.count / bins, end = (bin + 1) * rows.count / bins;
    for (int column = 0; column < rows.columns; column++) {
      double rest = totals[column];
      for (int64_t row = first; row < end; row++)
        rest -= rows.values[row * rows.stride + column];
      means[column] = rest / (double)(rows.count - (end - first));
    }
    const double shift = estimator(means, context) - whole;
    sum += shift;
    squares += shift * shift;
  }
  const double spread = fabs(squares - sum * sum / (double)bins);
  return (struct lattice_average){whole, sqrt(spread * (double)(bins - 1) / (double)bins), tau_int};
}

// ln (2 cosh x), without overflow.
static double log_cosh(double x) {
  return fabs(x) + log1p(exp(-2 * fabs(x)));
}

struct mass_fit {
  const double *logarithms, *distances; // of the correlator; from the middle
  int count;
};

// Half the slope in m of the squared misfit of the logarithms, the amplitude being the best for that m.
static double misfit_slope(const struct mass_fit *fit, double mass) {
  double misfit = 0, change = 0, both = 0;
  for (int i = 0; i < fit->count; i++) {
    const double off = log_cosh(mass * fit->distances[i]) - fit->logarithms[i];
    const double slope = fit->distances[i] * tanh(mass * fit->distances[i]);
    misfit += off;
    change += slope;
    both += off * slope;
  }
  return both - misfit * change / fit->count;
}

// NaN where the correlator does not fall toward the middle.
static double solve_for_mass(const struct mass_fit *fit) {
  double low = 1e-6, high = heaviest_mass;
  if (!(misfit_slope(fit, low) < 0 && misfit_slope(fit, high) > 0))
    return NAN;
  for (int i = 0; i < BISECTIONS && high - low > 1e-15 * high; i++)
    *(misfit_slope(fit, (low + high) / 2) < 0 ? &low : &high) = (low + high) / 2;
  return (low + high) / 2;
}

double lattice_effective_mass(const double *correlator, int duration, int t) {
  const double logarithms[] = {log(correlator[t] / correlator[t + 1]), 0};
  const double distances[] = {t - duration / 2.0, t + 1 - duration / 2.0};
  return solve_for_mass(&(struct mass_fit){logarithms, distances, 2});
}

double lattice_fit_mass(const double *correlator, int duration, int first, int last) {
  FW_LOCAL_ARENA(arena);
  const int count = last - first + 1;
  double *logarithms = FW_NEW(&arena, double, count), *distances = FW_NEW(&arena, double, count);
  for (int t = first; t <= last; t++) {
    logarithms[t - first] = log(correlator[t] + correlator[(duration - t) % duration]);
    distances[t - first] = t - duration / 2.0;
  }
  return solve_for_mass(&(struct mass_fit){logarithms, distances, count});
}

static double scaled_energy(const double *energies, int64_t i, double step) {
  return (double)(i * i) * step * step * energies[i];
}

double lattice_t0(const double *energies, int64_t count, double step) {
  for (int64_t i = 1; i < count; i++) {
    const double before = scaled_energy(energies, i - 1, step), after = scaled_energy(energies, i, step);
    if (after >= flow_scale)
      return step * ((double)(i - 1) + (flow_scale - before) / (after - before));
  }
  return NAN;
}

// The derivative is taken midway between two steps.
double lattice_w0(const double *energies, int64_t count, double step) {
  double before = 0;
  for (int64_t i = 1; i < count; i++) {
    const double after =
        ((double)i - 0.5) * (scaled_energy(energies, i, step) - scaled_energy(energies, i - 1, step));
    if (after >= flow_scale)
      return sqrt(step * ((double)i - 1.5 + (flow_scale - before) / (after - before)));
    before = after;
  }
  return NAN;
}
