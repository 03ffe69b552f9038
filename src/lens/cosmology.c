#include "lens/cosmology.h"

#include <math.h>

static double curvature(const struct lens_cosmology *cosmology) {
  return 1 - cosmology->matter - cosmology->dark_energy;
}

double lens_expansion2(const struct lens_cosmology *cosmology, double z) {
  const double a = 1 + z, power = 3 * (1 + cosmology->w0 + cosmology->wa);
  const double growth =
      power == 0 && cosmology->wa == 0 ? 1 : exp(power * log(a) - 3 * cosmology->wa * z / a);
  return (cosmology->matter * a + curvature(cosmology)) * a * a + cosmology->dark_energy * growth;
}

// The integral of dz/E between two values of u = 1/sqrt(1 + z), in which it is smooth: four-point
// Gauss-Legendre.
static double integrate(const struct lens_cosmology *cosmology, double low, double high) {
  static const double nodes[] = {0.3399810435848563, 0.8611363115940526};
  static const double weights[] = {0.6521451548625461, 0.3478548451374538};
  double sum = 0;
  for (int i = 0; i < 4; i++) {
    const double u = 0.5 * (high + low + (i % 2 ? 1 : -1) * nodes[i / 2] * (high - low));
    sum += weights[i / 2] / (u * u * u * sqrt(lens_expansion2(cosmology, 1 / (u * u) - 1)));
  }
  return sum * (high - low);
}

static double panel_edge(int panel) {
  return 1 - (double)panel / LENS_DISTANCE_PANELS;
}

void lens_cosmology_prepare(struct lens_cosmology *cosmology) {
  cosmology->comoving_table[0] = 0;
  for (int panel = 1; panel < LENS_DISTANCE_PANELS; panel++)
    cosmology->comoving_table[panel] =
        cosmology->comoving_table[panel - 1] + integrate(cosmology, panel_edge(panel), panel_edge(panel - 1));
}

// The transverse distance S(chi) to z, and its derivative C(chi): sinh and cosh, or sin and cos, as space is
// curved.
static double transverse(const struct lens_cosmology *cosmology, double z, double *derivative) {
  const double u = 1 / sqrt(1 + z), k = sqrt(fabs(curvature(cosmology)));
  const int panel = (int)fmin((1 - u) * LENS_DISTANCE_PANELS, LENS_DISTANCE_PANELS - 1);
  const double chi = cosmology->comoving_table[panel] + integrate(cosmology, u, panel_edge(panel));
  *derivative = k == 0 ? 1 : curvature(cosmology) > 0 ? cosh(k * chi) : cos(k * chi);
  if (k == 0)
    return chi;
  return curvature(cosmology) > 0 ? sinh(k * chi) / k : k * chi < M_PI ? sin(k * chi) / k : (double)NAN;
}

double lens_distance(const struct lens_cosmology *cosmology, double z) {
  double derivative = 0;
  return transverse(cosmology, z, &derivative) / (1 + z);
}

// From S(source - lens) = S(source) C(lens) - C(source) S(lens).
void lens_ratio_coefficients(const struct lens_cosmology *cosmology, double z_lens, double *offset,
                             double *slope) {
  *slope = transverse(cosmology, z_lens, offset);
}

double lens_nearness(const struct lens_cosmology *cosmology, double z_source) {
  if (isinf(z_source))
    return -HUGE_VAL;
  double derivative = 0;
  const double distance = transverse(cosmology, z_source, &derivative);
  return derivative / distance;
}

double lens_ratio_at(double offset, double slope, double nearness) {
  return isinf(nearness) ? nearness < 0 : fmax(offset - slope * nearness, 0);
}

double lens_ratio(const struct lens_cosmology *cosmology, double z_lens, double z_source) {
  if (z_source <= z_lens)
    return 0;
  double offset = 0, slope = 0;
  lens_ratio_coefficients(cosmology, z_lens, &offset, &slope);
  return lens_ratio_at(offset, slope, lens_nearness(cosmology, z_source));
}

double lens_distance_over_h(const struct lens_cosmology *cosmology, double z) {
  return lens_distance(cosmology, z) / (cosmology->hubble / 50);
}

double lens_kpc_per_arcsec(const struct lens_cosmology *cosmology, double z) {
  return 29.068701 * lens_distance_over_h(cosmology, z);
}

double lens_days_per_arcsec2(const struct lens_cosmology *cosmology, double z_lens) {
  return 167.8852919 * (1 + z_lens) * lens_distance_over_h(cosmology, z_lens);
}

double lens_critical_mass_per_kpc2(const struct lens_cosmology *cosmology, double z_lens) {
  return 2.7730112e-4 / lens_distance_over_h(cosmology, z_lens);
}

double lens_critical_mass_per_arcsec2(const struct lens_cosmology *cosmology, double z_lens) {
  return 0.2343165 * lens_distance_over_h(cosmology, z_lens);
}
