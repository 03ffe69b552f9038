#include "fdtd/surfaces.h"

struct fdtd_lattice fdtd_lattice_of(const struct fdtd_surface *surface, int number) {
  const struct fdtd_face *face = &surface->monitor->faces[number / 2];
  const struct fdtd_patch *patch = &surface->monitor->recorder.patches[2 * number];
  const int u = (face->normal + 1) % 3, v = (face->normal + 2) % 3;
  const int64_t strides[3] = {1, patch->count[0], (int64_t)patch->count[0] * patch->count[1]};
  return (struct fdtd_lattice){surface,
                               face,
                               patch->component,
                               {u, v},
                               {patch->count[u], patch->count[v]},
                               {strides[u], strides[v]},
                               surface->values + patch[0].first_point,
                               surface->values + patch[1].first_point,
                               number % 2 ? -1 : 1};
}

double fdtd_lattice_weight(const struct fdtd_lattice *lattice, int k, int i) {
  return fdtd_region_weight(lattice->surface->grid, &lattice->surface->monitor->region, lattice->axes[k],
                            lattice->axes[k] == lattice->component, i);
}

double fdtd_lattice_place(const struct fdtd_lattice *lattice, int k, int i) {
  return lattice->surface->monitor->region.first[lattice->axes[k]] + i +
         0.5 * (lattice->axes[k] == lattice->component);
}

// The integrals of e and g times exp(-i k.r), k being in radians a length.
static void transform(const struct fdtd_lattice *lattice, const double k[3], double complex *e,
                      double complex *g) {
  FW_LOCAL_ARENA(arena);
  const struct fdtd_grid *grid = lattice->surface->grid;
  double complex *factors[2];
  for (int side = 0; side < 2; side++) {
    const int axis = lattice->axes[side];
    factors[side] = FW_NEW(&arena, double complex, lattice->count[side]);
    for (int i = 0; i < lattice->count[side]; i++)
      factors[side][i] =
          fdtd_lattice_weight(lattice, side, i) *
          cexp(-k[axis] * (grid->corner[axis] + fdtd_lattice_place(lattice, side, i) * grid->h) * FDTD_I);
  }
  const int inner = lattice->stride[1] < lattice->stride[0], outer = !inner;
  *e = *g = 0;
  for (int j = 0; j < lattice->count[outer]; j++) {
    double complex row_e = 0, row_h = 0;
    for (int i = 0; i < lattice->count[inner]; i++) {
      const int64_t at = j * lattice->stride[outer] + i * lattice->stride[inner];
      row_e += factors[inner][i] * lattice->e[at];
      row_h += factors[inner][i] * lattice->h[at];
    }
    *e += factors[outer][j] * row_e;
    *g += factors[outer][j] * row_h * lattice->sign;
  }
}

static double lattice_flux(const struct fdtd_lattice *lattice, bool is_centered) {
  const int k = lattice->axes[0] == lattice->component; // the axis along which the points lie on nodes
  const bool is_averaged = is_centered && !lattice->surface->monitor->region.wraps[lattice->axes[k]];
  const int64_t next = is_averaged ? lattice->stride[k] : 0;
  double flux = 0;
  for (int j = 0; j < lattice->count[k] - is_averaged; j++) {
    double row = 0;
    for (int i = 0; i < lattice->count[!k]; i++) {
      const int64_t at = j * lattice->stride[k] + i * lattice->stride[!k];
      const double complex e = lattice->e[at] + lattice->e[at + next],
                           h = lattice->h[at] + lattice->h[at + next];
      row += (creal(e) * creal(h) + cimag(e) * cimag(h)) / 4;
    }
    flux += row * (is_averaged ? lattice->surface->grid->h : fdtd_lattice_weight(lattice, k, j));
  }
  return lattice->sign * flux * fdtd_lattice_weight(lattice, !k, 0) / 2;
}

double fdtd_flux_through(const struct fdtd_surface *surface, bool is_centered) {
  const int count = 2 * surface->monitor->face_count;
  double fluxes[FDTD_MOST_PATCHES / 2], flux = 0;
#pragma omp parallel for if (surface->monitor->recorder.points > FDTD_VALUES_WORTH_THREADS)
  for (int number = 0; number < count; number++) {
    const struct fdtd_lattice lattice = fdtd_lattice_of(surface, number);
    fluxes[number] = lattice.face->outward * lattice_flux(&lattice, is_centered);
  }
  for (int number = 0; number < count; number++)
    flux += fluxes[number];
  return flux;
}

struct fdtd_waves fdtd_mode_amplitudes(const struct fdtd_surface *surface, const struct fdtd_mode *mode) {
  const struct fdtd_section *section = &surface->monitor->guide.section;
  double complex electric = 0, magnetic = 0;
  for (int k = 0; k < 2; k++) {
    const struct fdtd_lattice lattice = fdtd_lattice_of(surface, k);
    for (int j = 0; j < lattice.count[1]; j++)
      for (int i = 0; i < lattice.count[0]; i++) {
        const int64_t at = j * lattice.stride[1] + i * lattice.stride[0],
                      own = k * section->points + (int64_t)j * section->count[0] + i;
        electric += section->weights[own] * mode->g[own] * lattice.e[at];
        magnetic += section->weights[own] * mode->e[own] * lattice.sign * lattice.h[at];
      }
  }
  electric *= cos(mode->wave_number / 2); // the mode's H as the monitor would see it
  return (struct fdtd_waves){(electric + magnetic) / 4, (electric - magnetic) / 4};
}

struct fdtd_waves fdtd_order_amplitudes(const struct fdtd_surface *surface, int member,
                                        const struct fdtd_plane_wave *wave, double complex admittance) {
  const double *bloch = surface->grid->sweep[member];
  const double k[3] = {2 * M_PI * bloch[0], 2 * M_PI * bloch[1], 2 * M_PI * bloch[2]};
  const double area =
      fdtd_region_area(surface->grid, &surface->monitor->region, surface->monitor->faces[0].normal);
  double complex electric = 0, magnetic = 0;
  for (int number = 0; number < 2; number++) {
    const struct fdtd_lattice lattice = fdtd_lattice_of(surface, number);
    double complex e, g;
    transform(&lattice, k, &e, &g);
    electric += wave->tangent[lattice.component] * e / area;
    magnetic += wave->tangent[lattice.component] * g / (area * admittance);
  }
  return (struct fdtd_waves){(electric + magnetic) / 2, (electric - magnetic) / 2};
}
