// Integrals over a monitor's faces, from the transforms of the fields there at one frequency.
#pragma once

#include "fdtd/monitors.h"

struct fdtd_surface {
  const struct fdtd_grid *grid;
  const struct fdtd_monitor *monitor;
  const double complex *values; // of fdtd_gather_sums
  double frequency;
};

// The points of one tangential E on a face, with the H that lies there too.
struct fdtd_lattice {
  const struct fdtd_surface *surface;
  const struct fdtd_face *face;
  int component, axes[2], count[2];
  int64_t stride[2];
  const double complex *e, *h;
  double sign; // that makes H into g, so that e conj(g) flows along the normal
};

// Each face has two.
struct fdtd_lattice fdtd_lattice_of(const struct fdtd_surface *surface, int number);

// Of point `i` along axes[k]: the length that it stands for, and where it lies, in cells from node 0.
double fdtd_lattice_weight(const struct fdtd_lattice *lattice, int k, int i);
double fdtd_lattice_place(const struct fdtd_lattice *lattice, int k, int i);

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
