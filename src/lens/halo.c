#include "lens/halo.h"

#include <math.h>

#define PROFILE "profil profile"
#define ELLIPTICITY "ellipticite ellipticity gamma"
#define CORE "core_radius scale_radius"
#define CORE_KPC "core_radius_kpc scale_radius_kpc"
#define CUT "cut_radius r200 virial_radius"
#define CUT_KPC "cut_radius_kpc r200_kpc virial_radius_kpc"
#define CONCENTRATION "concentration c"
#define MASS "masse mass m200 virial_mass"
#define REDSHIFT "z_lens zlens"
#define SLOPE "alpha exponent exposant"
#define KEYWORDS                                                                                             \
  PROFILE " " ELLIPTICITY " " CORE " " CORE_KPC " " CUT " " CUT_KPC " " CONCENTRATION " " MASS " " REDSHIFT  \
          " " SLOPE                                                                                          \
          " x_centre y_centre x_centre_wcs y_centre_wcs ellip_pot angle_pos v_disp pmass kappa mag nid"

enum { MOST_WARNINGS = 5 };

fw_status lens_read_profile(const struct lens_line *line, const struct lens_setting *setting,
                            enum lens_profile *profile) {
  static const enum lens_profile known[] = {LENS_PROFILE_SIS,   LENS_PROFILE_SIE,   LENS_PROFILE_POINT_MASS,
                                            LENS_PROFILE_PIEMD, LENS_PROFILE_SHEET, LENS_PROFILE_NFW,
                                            LENS_PROFILE_SHEAR, LENS_PROFILE_DPIE};
  if (!line)
    return FW_OK;
  double number = 0;
  FW_TRY(lens_par_value(line, 0, &number));
  if (number == LENS_PROFILE_AMBIGUOUS && !setting->profile_5_is_isothermal)
    return fw_refuse(
        "%s: profile 5 is a modified Hubble law in Lenstool, which is not supported, but an isothermal "
        "ellipse in Lenstool-HPC; for the latter write profile 1, or give profile_5=isothermal",
        line->place);
  for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
    *profile = known[i];
    if (known[i] == (number == LENS_PROFILE_AMBIGUOUS ? LENS_PROFILE_SIE : number))
      return FW_OK;
  }
  return fw_refuse(
      "%s: profile %g is not supported; there are 81 (dPIE), 8 (PIEMD), 12 (NFW), 0 and 1 (isothermal), "
      "7 (point mass), 9 (sheet) and 14 (shear)",
      line->place, number);
}

fw_status lens_read_redshift(const struct lens_section *section, const struct lens_setting *setting,
                             double *z) {
  *z = 0;
  FW_TRY(lens_par_number(section, REDSHIFT, z));
  if (*z <= 0 || *z > LENS_MOST_REDSHIFT)
    return fw_refuse("%s: '%.*s' needs a z_lens above 0 and at most %g", lens_par_place(section, REDSHIFT),
                     FW_SPAN_ARGS(section->name), LENS_MOST_REDSHIFT);
  if (!(lens_distance(&setting->cosmology, *z) > 0))
    return fw_refuse("%s: this file's cosmology has no distance to z = %g", lens_par_place(section, REDSHIFT),
                     *z);
  return FW_OK;
}

static fw_status read_centre(const struct lens_section *section, const struct lens_reference *reference,
                             struct lens_halo *halo) {
  FW_TRY(lens_par_number(section, "x_centre", &halo->x));
  FW_TRY(lens_par_number(section, "y_centre", &halo->y));
  const struct lens_line *ra_line = lens_par_line(section, "x_centre_wcs"),
                         *dec_line = lens_par_line(section, "y_centre_wcs");
  if ((ra_line || dec_line) && !reference->is_set)
    return fw_refuse("%s: a centre in RA and Dec needs a `reference` line in runmode",
                     (ra_line ? ra_line : dec_line)->place);
  double ra = reference->ra, dec = reference->dec, x = 0, y = 0;
  FW_TRY(lens_par_value(ra_line, 0, &ra));
  FW_TRY(lens_par_value(dec_line, 0, &dec));
  lens_sky_to_frame(reference, ra, dec, &x, &y);
  if (ra_line && ra_line == lens_par_line(section, "x_centre x_centre_wcs"))
    halo->x = x;
  if (dec_line && dec_line == lens_par_line(section, "y_centre y_centre_wcs"))
    halo->y = y;
  return FW_OK;
}

double lens_mass_ellipticity(enum lens_profile profile, double of_potential) {
  const bool is_ellipse = profile == LENS_PROFILE_PIEMD || profile == LENS_PROFILE_DPIE;
  return is_ellipse ? 2 * of_potential / (1 + of_potential * of_potential) : 3 * of_potential;
}

static fw_status read_shape(const struct lens_section *section, struct lens_halo *halo) {
  double of_potential = 0;
  FW_TRY(lens_par_number(section, ELLIPTICITY, &halo->ellipticity));
  FW_TRY(lens_par_number(section, "ellip_pot", &of_potential));
  FW_TRY(lens_par_number(section, "angle_pos", &halo->angle));
  if (halo->ellipticity == 0)
    halo->ellipticity = lens_mass_ellipticity(halo->profile, of_potential);
  return FW_OK;
}

// A radius in kpc beats the one in arcsec, unless it is 0.
static fw_status read_radius(const struct lens_section *section, const char *in_arcsec, const char *in_kpc,
                             double kpc_per_arcsec, double *radius) {
  double kpc = 0;
  FW_TRY(lens_par_number(section, in_arcsec, radius));
  FW_TRY(lens_par_number(section, in_kpc, &kpc));
  if (kpc != 0)
    *radius = kpc / kpc_per_arcsec;
  return FW_OK;
}

// m200 beats r200, which beats the scale radius.
void lens_derive_nfw(const struct lens_cosmology *cosmology, struct lens_halo *halo) {
  if (halo->profile != LENS_PROFILE_NFW || halo->concentration <= 0)
    return;
  const double per_g = 2.325968e8; // Msun/Mpc/(km/s)^2
  const double mpc_per_arcsec = 1e-3 * lens_kpc_per_arcsec(cosmology, halo->z), c = halo->concentration;
  const double critical =
      3 * cosmology->hubble * cosmology->hubble * lens_expansion2(cosmology, halo->z) * per_g / (8 * M_PI);
  if (halo->mass > 0)
    halo->core =
        pow(3 * halo->mass / (800 * M_PI * critical), 0.333333) / c / mpc_per_arcsec; // Lenstool's exponent
  else if (isfinite(halo->cut) && halo->cut > 0)
    halo->core = halo->cut / c;
  const double scale = halo->core * mpc_per_arcsec,
               density = critical * 200 / 3 * c * c * c / (log1p(c) - c / (1 + c));
  halo->v_disp = sqrt(8.0 / 3 / per_g * scale * scale * density);
}

static fw_status refuse_nonzero(const struct lens_section *section, const char *keywords,
                                const char *advice) {
  double value = 0;
  FW_TRY(lens_par_number(section, keywords, &value));
  return value == 0 ? FW_OK : fw_refuse("%s: %s", lens_par_place(section, keywords), advice);
}

static void warn_of_strangers(const struct lens_section *section, struct lens_setting *setting) {
  for (const struct lens_line *line = section->lines; line < section->lines + section->line_count; line++)
    if (!lens_is_one_of(line->keyword, KEYWORDS) && ++setting->warnings <= MOST_WARNINGS)
      fw_warn("%s: '%.*s' is not a halo keyword that fieldwork knows, and is ignored%s", line->place,
              FW_SPAN_ARGS(line->keyword),
              setting->warnings == MOST_WARNINGS ? "; further ones are not listed" : "");
}

fw_status lens_read_halo(const struct lens_section *section, struct lens_setting *setting,
                         struct lens_halo *halo) {
  *halo = (struct lens_halo){.place = section->place, .cut = HUGE_VAL};
  FW_TRY(lens_refuse_near_keywords(section, KEYWORDS));
  FW_TRY(lens_read_profile(lens_par_line(section, PROFILE), setting, &halo->profile));
  FW_TRY(lens_read_redshift(section, setting, &halo->z));
  FW_TRY(read_centre(section, &setting->reference, halo));
  FW_TRY(read_shape(section, halo));
  const double kpc_per_arcsec = lens_kpc_per_arcsec(&setting->cosmology, halo->z);
  FW_TRY(read_radius(section, CORE, CORE_KPC, kpc_per_arcsec, &halo->core));
  FW_TRY(read_radius(section, CUT, CUT_KPC, kpc_per_arcsec, &halo->cut));
  FW_TRY(lens_par_number(section, "v_disp", &halo->v_disp));
  FW_TRY(lens_par_number(section, CONCENTRATION, &halo->concentration));
  FW_TRY(lens_par_number(section, MASS, &halo->mass));
  FW_TRY(lens_par_number(section, "pmass", &halo->surface_density));
  if (halo->profile == LENS_PROFILE_SHEAR)
    FW_TRY(refuse_nonzero(section, "kappa",
                          "a shear with a convergence is not supported; add a sheet, profile 9"));
  if (halo->profile == LENS_PROFILE_NFW)
    FW_TRY(refuse_nonzero(section, SLOPE, "the generalised NFW profile is not supported; remove this line"));
  if (lens_par_line(section, "nid"))
    halo->name = lens_par_word(lens_par_line(section, "nid"), 0);
  lens_derive_nfw(&setting->cosmology, halo);
  FW_TRY(lens_check_halo(halo, section));
  warn_of_strangers(section, setting);
  return FW_OK;
}

static const char *blame(const struct lens_halo *halo, const struct lens_section *section,
                         const char *keywords) {
  return section ? lens_par_place(section, keywords) : halo->place;
}

static fw_status check_nfw(const struct lens_halo *halo, const struct lens_section *section) {
  if (halo->concentration < 0 ||
      (halo->concentration == 0 && (halo->mass != 0 || (isfinite(halo->cut) && halo->cut != 0))))
    return fw_refuse("%s: an NFW halo with m200 or r200 needs a concentration above 0",
                     blame(halo, section, CONCENTRATION " " MASS " " CUT " " CUT_KPC));
  if (halo->core <= 0 || halo->mass < 0)
    return fw_refuse("%s: an NFW halo needs a scale radius, or a concentration with m200 or r200, above 0",
                     blame(halo, section, CORE " " CORE_KPC " " MASS));
  return FW_OK;
}

fw_status lens_check_halo(const struct lens_halo *halo, const struct lens_section *section) {
  const enum lens_profile profile = halo->profile;
  const bool is_ellipse = profile == LENS_PROFILE_PIEMD || profile == LENS_PROFILE_DPIE;
  const double limit = profile == LENS_PROFILE_SIE ? 3 : 1;
  if ((is_ellipse || profile == LENS_PROFILE_SIE || profile == LENS_PROFILE_NFW) &&
      !(halo->ellipticity >= 0 && halo->ellipticity < limit))
    return fw_refuse("%s: the ellipticity is %g; profile %d takes one from 0 to below %g",
                     blame(halo, section, ELLIPTICITY " ellip_pot"), halo->ellipticity, profile, limit);
  if (is_ellipse && halo->core < 0)
    return fw_refuse("%s: the core radius is negative", blame(halo, section, CORE " " CORE_KPC));
  if (profile == LENS_PROFILE_DPIE && isinf(halo->cut))
    return fw_refuse("%s: profile 81 needs a cut radius; profile 8 has none", halo->place);
  if (profile == LENS_PROFILE_DPIE && halo->cut <= halo->core)
    return fw_refuse("%s: the cut radius (%g arcsec) must be larger than the core radius (%g)",
                     blame(halo, section, CUT " " CUT_KPC), halo->cut, halo->core);
  // Beyond these a square leaves the range of single precision; no real halo comes near them.
  if (!(fmax(fabs(halo->x), fabs(halo->y)) <= 1e7 && fabs(halo->v_disp) <= 3e5 && fabs(halo->core) <= 1e9 &&
        (profile != LENS_PROFILE_DPIE || halo->cut <= 1e12)))
    return fw_refuse(
        "%s: this halo's centre, radii or dispersion are out of all range: (%g, %g) arcsec, %g and %g "
        "arcsec, %g km/s",
        halo->place, halo->x, halo->y, halo->core, halo->cut, halo->v_disp);
  return profile == LENS_PROFILE_NFW ? check_nfw(halo, section) : FW_OK;
}
