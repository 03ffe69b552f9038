// One halo in Lenstool's terms, and what follows from them.
#pragma once

#include "lens/cosmology.h"
#include "lens/par_file.h"
#include "lens/sky.h"

// Lenstool's numbers.
enum lens_profile {
  LENS_PROFILE_SIS = 0,
  LENS_PROFILE_SIE = 1,
  LENS_PROFILE_AMBIGUOUS = 5,
  LENS_PROFILE_POINT_MASS = 7,
  LENS_PROFILE_PIEMD = 8,
  LENS_PROFILE_SHEET = 9,
  LENS_PROFILE_NFW = 12,
  LENS_PROFILE_SHEAR = 14,
  LENS_PROFILE_DPIE = 81,
};

// Lengths are in arcsec.
struct lens_halo {
  const char *place;
  enum lens_profile profile;
  double z, x, y;
  double ellipticity, angle; // of the mass, or the shear itself; degrees
  double v_disp;             // Lenstool's fiducial value
  double core, cut;          // for NFW, the scale radius and r200; a cut that is not given is infinite
  double concentration, mass, surface_density;
  struct fw_span name; // from `nid`, or empty
  int potfile;         // from 1; 0 for a halo with a section of its own
  double luminosity;   // of a potfile's galaxy, over that of mag0
};

// What reading a halo needs from the rest of the file.
struct lens_setting {
  struct lens_cosmology cosmology;
  struct lens_reference reference;
  bool profile_5_is_isothermal;
  int warnings; // of unfamiliar keywords, so far
};

fw_status lens_read_halo(const struct lens_section *section, struct lens_setting *setting,
                         struct lens_halo *halo);

// The profile and the redshift, which a potfile has too.
fw_status lens_read_profile(const struct lens_line *line, const struct lens_setting *setting,
                            enum lens_profile *profile);
fw_status lens_read_redshift(const struct lens_section *section, const struct lens_setting *setting,
                             double *z);

// The mass's ellipticity for a given one of the potential.
double lens_mass_ellipticity(enum lens_profile profile, double of_potential);

// Where an NFW halo has a concentration, sets the scale radius and the dispersion that follow from it.
void lens_derive_nfw(const struct lens_cosmology *cosmology, struct lens_halo *halo);

// Refuses values that the profile cannot take. `section`, where not NULL, gives the lines to blame.
fw_status lens_check_halo(const struct lens_halo *halo, const struct lens_section *section);
