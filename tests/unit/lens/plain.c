#include "tests/unit/lens/plain.h"

#include <math.h>

// In the halo's frame.
struct fields {
  long double ax, ay, xx, yy, xy, psi;
};

static struct fields scaled_sum(long double a, struct fields f, long double b, struct fields g) {
  return (struct fields){a * f.ax + b * g.ax, a * f.ay + b * g.ay, a * f.xx + b * g.xx,
                         a * f.yy + b * g.yy, a * f.xy + b * g.xy, a * f.psi + b * g.psi};
}

static struct fields pseudo_isothermal(long double e, long double radius, long double x, long double y) {
  const long double q = (1 - e) / (1 + e), f = 2 * sqrtl(e) / (1 + e), w = radius * (1 + e);
  const long double p = sqrtl(q * q * (w * w + x * x) + y * y), n = (p + w) * (p + w) + f * f * x * x;
  const long double ax = e > 0 ? atanl(f * x / (p + w)) / f : x / (p + w);
  const long double ay = e > 0 ? atanhl(f * y / (p + q * q * w)) / f : y / (p + w);
  const struct fields unit = {ax,
                              ay,
                              (q * q * w * w + y * y + w * p) / (p * n),
                              (w * w + x * x + w * p) / (p * n),
                              -x * y / (p * n),
                              x * ax + y * ay - (w > 0 ? w / 2 * logl(n / powl((1 + q) * w, 2)) : 0)};
  return scaled_sum(1 - e, unit, 0, unit);
}

// A potential of u = sqrt((1 - e) x^2 + (1 + e) y^2), from its value and two derivatives.
static struct fields of_radius(long double e, long double x, long double y, long double u,
                               const long double psi[3]) {
  const long double nx = (1 - e) * x / u, ny = (1 + e) * y / u, excess = psi[2] - psi[1] / u;
  return (struct fields){psi[1] * nx,
                         psi[1] * ny,
                         excess * nx * nx + psi[1] / u * (1 - e),
                         excess * ny * ny + psi[1] / u * (1 + e),
                         excess * nx * ny,
                         psi[0]};
}

static void nfw(long double b0, long double scale, long double u, long double psi[3]) {
  const long double x = u / scale, a = x > 1 ? acosl(1 / x) : acoshl(1 / x), f = a / sqrtl(fabsl(x * x - 1));
  psi[0] = b0 * scale * (powl(logl(x / 2), 2) + (x > 1 ? a * a : -a * a)) / 2;
  psi[1] = b0 * (logl(x / 2) + f) / x;
  psi[2] = b0 / scale * (1 - f) / (x * x - 1) - psi[1] / u;
}

static struct fields in_own_frame(const struct lens_halo *halo, long double distance_over_h, long double x,
                                  long double y) {
  const long double em = halo->ellipticity,
                    b0 = 6 * 7.209970e-6L * (long double)(halo->v_disp * halo->v_disp);
  const long double core = halo->core, cut = halo->cut;
  long double e = halo->profile == LENS_PROFILE_NFW   ? em
                  : halo->profile == LENS_PROFILE_SIE ? em / 3
                                                      : 0,
              psi[3];
  const long double u = sqrtl((1 - e) * x * x + (1 + e) * y * y);
  switch (halo->profile) {
  case LENS_PROFILE_DPIE:
    e = em / (1 + sqrtl(1 - em * em));
    e = e <= 2e-4L ? 0 : e;
    return scaled_sum(b0 * cut / (cut - core), pseudo_isothermal(e, core, x, y), -b0 * cut / (cut - core),
                      pseudo_isothermal(e, cut, x, y));
  case LENS_PROFILE_PIEMD:
    return scaled_sum(b0, pseudo_isothermal(em == 0 ? 1e-5L : em / (1 + sqrtl(1 - em * em)), core, x, y), 0,
                      (struct fields){0});
  case LENS_PROFILE_NFW:
    nfw(b0, core, u, psi);
    return of_radius(e, x, y, u, psi);
  case LENS_PROFILE_POINT_MASS: {
    const long double b = 4 * 206264.81L * 1.475L * (long double)halo->mass / (896952.55L * distance_over_h);
    return of_radius(0, x, y, u, (long double[]){b * logl(u), b / u, -b / (u * u)});
  }
  case LENS_PROFILE_SHEET: {
    const long double b = (long double)halo->surface_density * distance_over_h / 0.11585881L;
    return (struct fields){b * x, b * y, b, b, 0, b * u * u / 2};
  }
  case LENS_PROFILE_SHEAR:
    return (struct fields){em * x, -em * y, em, -em, 0, em * (x * x - y * y) / 2};
  default:
    return of_radius(e, x, y, u, (long double[]){b0 / 1.5L * u, b0 / 1.5L, 0});
  }
}

void plain_add_halo(const struct lens_halo *halo, const struct lens_cosmology *cosmology, double x, double y,
                    long double fields[LENS_FIELDS]) {
  const long double angle = (long double)halo->angle * M_PIl / 180, c = cosl(angle), s = sinl(angle);
  const long double dx = (long double)x - (long double)halo->x, dy = (long double)y - (long double)halo->y;
  const struct fields own = in_own_frame(halo, (long double)lens_distance_over_h(cosmology, halo->z),
                                         dx * c + dy * s, dy * c - dx * s);
  const long double gamma1 = (own.xx - own.yy) / 2;
  fields[LENS_ALPHA_X] += own.ax * c - own.ay * s;
  fields[LENS_ALPHA_Y] += own.ax * s + own.ay * c;
  fields[LENS_KAPPA] += (own.xx + own.yy) / 2;
  fields[LENS_GAMMA1] += gamma1 * cosl(2 * angle) - own.xy * sinl(2 * angle);
  fields[LENS_GAMMA2] += gamma1 * sinl(2 * angle) + own.xy * cosl(2 * angle);
  fields[LENS_PSI] += own.psi;
}
