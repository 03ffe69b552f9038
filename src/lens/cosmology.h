// Distances in a w0-wa universe, in units of c/H0, and Lenstool's conversions, with its rounded constants.
#pragma once

enum { LENS_DISTANCE_PANELS = 256 };

#define LENS_MOST_REDSHIFT 1e4

struct lens_cosmology {
  double hubble, matter, dark_energy, w0, wa;
  double comoving_table[LENS_DISTANCE_PANELS];
};

// Call it once the parameters are set.
void lens_cosmology_prepare(struct lens_cosmology *cosmology);

// H(z)^2/H0^2.
double lens_expansion2(const struct lens_cosmology *cosmology, double z);

// Angular-diameter distance. It and the nearness are NaN where the universe never reached z.
double lens_distance(const struct lens_cosmology *cosmology, double z);

// Dls/Ds = offset - slope * nearness, where that is positive: the first two depend on the lens's redshift
// alone, the last on the source's. An infinite redshift has a nearness of -infinity, which stands for Dls/Ds
// = 1.
void lens_ratio_coefficients(const struct lens_cosmology *cosmology, double z_lens, double *offset,
                             double *slope);
double lens_nearness(const struct lens_cosmology *cosmology, double z_source);
double lens_ratio_at(double offset, double slope, double nearness);
double lens_ratio(const struct lens_cosmology *cosmology, double z_lens, double z_source);

// Lenstool's h is H0/50.
double lens_distance_over_h(const struct lens_cosmology *cosmology, double z);
double lens_kpc_per_arcsec(const struct lens_cosmology *cosmology, double z);

// These two are for Dls/Ds = 1: divide them by it. Days for a Fermat potential of 1 arcsec^2; and the
// critical density, in 1e12 solar masses per square kpc or per square arcsec.
double lens_days_per_arcsec2(const struct lens_cosmology *cosmology, double z_lens);
double lens_critical_mass_per_kpc2(const struct lens_cosmology *cosmology, double z_lens);
double lens_critical_mass_per_arcsec2(const struct lens_cosmology *cosmology, double z_lens);
