// A band is first shifted to zero frequency, filtered and thinned out. That keeps exponentials exactly, and
// leaves a few hundred samples however long the trace is.
#include "fdtd/resonances.h"

#include "core/counts.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

// The width of a band times the length of the trace; the filter takes 7.6 of that.
static const double narrowest = 80, widest = 200;

// A weaker mode is moved too much by the noise to be reported.
static const double least_over_noise = 100;

struct band {
  double center, spacing; // of its samples
  double complex *samples;
  int count;
  double *taps;
  int64_t tap_count;
  double noise;
};

// A Gaussian that falls to 1e-8 where a frequency would fold into the band.
static struct band cut_band(struct fw_arena *arena, const struct fdtd_fit *fit, double center, double width) {
  const int64_t thinning = fw_max((int64_t)(0.5 / (width * fit->dt)), 1);
  const double spread = 2 / (M_PI * width * fit->dt); // in steps
  struct band band = {center, (double)thinning * fit->dt, .tap_count = 2 * (int64_t)ceil(6 * spread) + 1};
  band.count = (int)((fit->count - band.tap_count) / thinning + 1);
  band.taps = FW_NEW(arena, double, band.tap_count);
  band.samples = FW_NEW(arena, double complex, band.count);
  double complex *turned = FW_NEW(arena, double complex, band.tap_count);
  for (int64_t j = 0; j < band.tap_count; j++) {
    band.taps[j] =
        exp(-pow(((double)j - (double)(band.tap_count - 1) / 2) / spread, 2) / 2) / (spread * sqrt(2 * M_PI));
    turned[j] = band.taps[j] * cexp(2 * M_PI * center * (double)j * fit->dt * FDTD_I);
  }
  for (int i = 0; i < band.count; i++) {
    for (int64_t j = 0; j < band.tap_count; j++)
      band.samples[i] += turned[j] * fit->trace[i * thinning + j];
    band.samples[i] *= cexp(2 * M_PI * center * i * band.spacing * FDTD_I);
  }
  return band;
}

// The factors by which the exponentials change from one sample to the next.
static fw_status find_poles(struct fw_arena *arena, const struct band *band, int skipped,
                            double complex **poles, int *count) {
  const int columns = (band->count - skipped) / 3, rows = band->count - skipped - columns + 1;
  double complex *hankel = FW_NEW(arena, double complex, rows *columns),
                 *right = FW_NEW(arena, double complex, columns *columns);
  double *values = FW_NEW(arena, double, 2 * columns);
  for (int j = 0; j < columns; j++)
    for (int i = 0; i < rows; i++)
      hankel[j * rows + i] = band->samples[skipped + i + j];
  int failure = LAPACKE_zgesvd(LAPACK_COL_MAJOR, 'N', 'S', rows, columns, hankel, rows, values, NULL, 1,
                               right, columns, values + columns);
  int rank = 0;
  while (rank < columns - 2 && values[rank] > band->noise * sqrt((double)rows * columns))
    rank++;
  double complex *early = FW_NEW(arena, double complex, rank *columns),
                 *late = FW_NEW(arena, double complex, rank *columns);
  for (int k = 0; k < rank; k++)
    for (int j = 0; j + 1 < columns; j++) {
      early[k * columns + j] = right[j * columns + k];
      late[k * columns + j] = right[(j + 1) * columns + k];
    }
  *poles = FW_NEW(arena, double complex, rank);
  *count = rank;
  if (!failure && rank > 0)
    failure = LAPACKE_zgels(LAPACK_COL_MAJOR, 'N', columns - 1, rank, rank, early, columns, late, columns) ||
              LAPACKE_zgeev(LAPACK_COL_MAJOR, 'N', 'N', rank, late, columns, *poles, NULL, 1, NULL, 1);
  return failure ? fw_fail("the fit of resonances did not converge") : FW_OK;
}

// By least squares. A pole that grows is scaled from its end, so that nothing overflows.
static fw_status find_amplitudes(struct fw_arena *arena, const struct band *band, const double complex *poles,
                                 int count, double complex *amplitudes) {
  double complex *powers = FW_NEW(arena, double complex, count * band->count);
  for (int i = 0; i < band->count; i++) {
    amplitudes[i] = band->samples[i];
    for (int k = 0; k < count; k++)
      powers[k * band->count + i] = cpow(poles[k], cabs(poles[k]) > 1 ? i - band->count + 1 : i);
  }
  int rank = 0;
  if (LAPACKE_zgelsy(LAPACK_COL_MAJOR, band->count, count, 1, powers, band->count, amplitudes, band->count,
                     FW_NEW(arena, int, count), 1e-13, &rank) != 0)
    return fw_fail("the fit of resonances did not converge");
  for (int k = 0; k < count; k++)
    amplitudes[k] *= cabs(poles[k]) > 1 ? cpow(poles[k], 1 - band->count) : 1;
  return FW_OK;
}

static double complex filter_gain(const struct band *band, double complex offset, double dt) {
  double complex gain = 0;
  for (int64_t j = 0; j < band->tap_count; j++)
    gain += band->taps[j] * cexp(-2 * M_PI * offset * (double)j * dt * FDTD_I);
  return gain;
}

// To a tenth of its line's width, or a thousandth of what the trace's length resolves.
static bool is_confirmed(double complex pole, const double complex *others, int count, int samples) {
  for (int k = 0; k < count; k++)
    if (cabs(others[k] / pole - 1) <= fmax(-0.1 * log(cabs(pole)), 2e-3 * M_PI / samples))
      return true;
  return false;
}

static fw_status search_band(struct fw_arena *arena, const struct fdtd_fit *fit, double low, double high,
                             double noise, struct fdtd_resonance **found, int64_t *count) {
  FW_LOCAL_ARENA(own);
  struct band band =
      cut_band(&own, fit, (low + high) / 2, fmax(high - low, narrowest / ((double)fit->count * fit->dt)));
  band.noise = noise;
  double complex *poles = NULL, *others = NULL, *amplitudes = FW_NEW(&own, double complex, band.count);
  int pole_count = 0, other_count = 0;
  FW_TRY(find_poles(&own, &band, 0, &poles, &pole_count));
  if (pole_count == 0)
    return FW_OK;
  FW_TRY(find_poles(&own, &band, band.count / 30, &others, &other_count));
  FW_TRY(find_amplitudes(&own, &band, poles, pole_count, amplitudes));
  for (int k = 0; k < pole_count; k++) {
    const double complex offset = clog(poles[k]) * FDTD_I / (2 * M_PI * band.spacing),
                         frequency = band.center + offset;
    const bool is_static = creal(frequency) * (double)fit->count * fit->dt < 0.5;
    if (creal(frequency) >= low && creal(frequency) < high && !is_static &&
        cabs(amplitudes[k]) > least_over_noise * noise &&
        is_confirmed(poles[k], others, other_count, band.count))
      *FW_APPEND(arena, *found, *count) =
          (struct fdtd_resonance){frequency, cabs(amplitudes[k] / filter_gain(&band, offset, fit->dt))};
  }
  return FW_OK;
}

static int by_frequency(const void *first, const void *second) {
  const double a = creal(((const struct fdtd_resonance *)first)->frequency),
               b = creal(((const struct fdtd_resonance *)second)->frequency);
  return (a > b) - (a < b);
}

fw_status fdtd_find_resonances(struct fw_arena *arena, const struct fdtd_fit *fit,
                               struct fdtd_resonance **found, int64_t *count) {
  *found = NULL;
  *count = 0;
  double largest = 0;
  for (int64_t i = 0; i < fit->count; i++)
    largest = fmax(largest, cabs(fit->trace[i]));
  if (fit->count < FDTD_FEWEST_FIT_SAMPLES || largest == 0)
    return FW_OK;
  const double width = fit->high - fit->low, bands = ceil(width * (double)fit->count * fit->dt / widest);
  for (int i = 0; i < bands; i++)
    FW_TRY(search_band(arena, fit, fit->low + width * i / bands, fit->low + width * (i + 1) / bands,
                       fit->noise * largest, found, count));
  if (*found)
    qsort(*found, (size_t)*count, sizeof **found, by_frequency);
  return FW_OK;
}
