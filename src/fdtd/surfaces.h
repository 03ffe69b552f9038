// Integrals over a monitor's faces, from the transforms of the fields there at one frequency.
#pragma once

#include "fdtd/monitors.h"

struct fdtd_surface {
  const struct fdtd_grid *grid;
  const struct fdtd_monitor *monitor;
  const double complex *values; // of fdtd_gather_sums
  double frequency;
};

// On the fields' own points, the flux is the one that the grid conserves exactly. With the fields brought to
// the centres of the cells' faces, it is nearer to the continuum's power of a given current.
double fdtd_flux_through(const struct fdtd_surface *surface, bool is_centered);

// The amplitudes of waves along the positive normal of a plane, and against it.
struct fdtd_waves {
  double complex up, down;
};

struct fdtd_waves fdtd_mode_amplitudes(const struct fdtd_surface *surface, const struct fdtd_mode *mode);

// Of the zeroth order, in the polarization of `wave`, across a whole cell.
struct fdtd_waves fdtd_order_amplitudes(const struct fdtd_surface *surface, int member,
                                        const struct fdtd_plane_wave *wave, double complex admittance);

// R E exp(-i k R) far away, as [theta][phi].
void fdtd_far_field(const struct fdtd_surface *surface, double complex *e_theta, double complex *e_phi);
