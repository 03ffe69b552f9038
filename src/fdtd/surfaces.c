#include "fdtd/surfaces.h"

// The points of one tangential E on a face, with the H that lies there too.
struct lattice {
  const struct fdtd_surface *surface;
  const struct fdtd_face *face;
  int component, axes[2], count[2];
  int64_t stride[2];
  const double complex *e, *h;
  double sign; // that makes H into g, so that e conj(g) flows along the normal
};

static struct lattice lattice_of(const struct fdtd_surface *surface, int number) {
  const struct fdtd_face *face = &surface->monitor->faces[number / 2];
  const struct fdtd_patch *patch = &surface->monitor->recorder.patches[2 * number];
  const int u = (face->normal + 1) % 3, v = (face->normal + 2) % 3;
  const int64_t strides[3] = {1, patch->count[0], (int64_t)patch->count[0] * patch->count[1]};
  return (struct lattice){surface,
                          face,
                          patch->component,
                          {u, v},
                          {patch->count[u], patch->count[v]},
                          {strides[u], strides[v]},
                          surface->values + patch[0].first_point,
                          surface->values + patch[1].first_point,
                          number % 2 ? -1 : 1};
}

static double weight_of(const struct lattice *lattice, int k, int i) {
  return fdtd_region_weight(lattice->surface->grid, &lattice->surface->monitor->region, lattice->axes[k],
                            lattice->axes[k] == lattice->component, i);
}

// In cells from node 0.
static double place_of(const struct lattice *lattice, int k, int i) {
  return lattice->surface->monitor->region.first[lattice->axes[k]] + i +
         0.5 * (lattice->axes[k] == lattice->component);
}

// The integrals of e and g times exp(-i k.r), k being in radians a length.
static void transform(const struct lattice *lattice, const double k[3], double complex *e,
                      double complex *g) {
  FW_LOCAL_ARENA(arena);
  const struct fdtd_grid *grid = lattice->surface->grid;
  double complex *factors[2];
  for (int side = 0; side < 2; side++) {
    const int axis = lattice->axes[side];
    factors[side] = FW_NEW(&arena, double complex, lattice->count[side]);
    for (int i = 0; i < lattice->count[side]; i++)
      factors[side][i] =
          weight_of(lattice, side, i) *
          cexp(-k[axis] * (grid->corner[axis] + place_of(lattice, side, i) * grid->h) * FDTD_I);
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

static double lattice_flux(const struct lattice *lattice, bool is_centered) {
  const int k = lattice->axes[0] == lattice->component; // the axis along which the points lie on nodes
  const bool is_averaged = is_centered && !lattice->surface->monitor->region.wraps[lattice->axes[k]];
  const int64_t next = is_averaged ? lattice->stride[k] : 0;
  double flux = 0;
  for (int j = 0; j < lattice->count[k] - is_averaged; j++) {
    double row = 0;
    for (int i = 0; i < lattice->count[!k]; i++) {
      const int64_t at = j * lattice->stride[k] + i * lattice->stride[!k];
      row +=
          creal((lattice->e[at] + lattice->e[at + next]) * conj(lattice->h[at] + lattice->h[at + next])) / 4;
    }
    flux += row * (is_averaged ? lattice->surface->grid->h : weight_of(lattice, k, j));
  }
  return lattice->sign * flux * weight_of(lattice, !k, 0) / 2;
}

double fdtd_flux_through(const struct fdtd_surface *surface, bool is_centered) {
  double flux = 0;
  for (int number = 0; number < 2 * surface->monitor->face_count; number++) {
    const struct lattice lattice = lattice_of(surface, number);
    flux += lattice.face->outward * lattice_flux(&lattice, is_centered);
  }
  return flux;
}

struct fdtd_waves fdtd_mode_amplitudes(const struct fdtd_surface *surface, const struct fdtd_mode *mode) {
  const struct fdtd_section *section = &surface->monitor->guide.section;
  double complex electric = 0, magnetic = 0;
  for (int k = 0; k < 2; k++) {
    const struct lattice lattice = lattice_of(surface, k);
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
    const struct lattice lattice = lattice_of(surface, number);
    double complex e, g;
    transform(&lattice, k, &e, &g);
    electric += wave->tangent[lattice.component] * e / area;
    magnetic += wave->tangent[lattice.component] * g / (area * admittance);
  }
  return (struct fdtd_waves){(electric + magnetic) / 2, (electric - magnetic) / 2};
}

// From the currents J = m x H and M = -m x E on the faces, m being outward. With g for H, J is -g along E's
// own axis. H's mean over the two sides of a face is undone for the wave that goes in this direction.
static void radiate(const struct fdtd_surface *surface, const double direction[3], double wave_number,
                    double complex electric[3], double complex magnetic[3]) {
  const struct fdtd_grid *grid = surface->grid;
  const double k[3] = {wave_number * direction[0], wave_number * direction[1], wave_number * direction[2]};
  for (int number = 0; number < 12; number++) {
    const struct lattice lattice = lattice_of(surface, number);
    const int normal = lattice.face->normal;
    const double complex factor =
        lattice.face->outward *
        cexp(-k[normal] * (grid->corner[normal] + lattice.face->node * grid->h) * FDTD_I);
    double complex e, g;
    transform(&lattice, k, &e, &g);
    electric[lattice.component] -= factor * g / cos(k[normal] * grid->h / 2);
    magnetic[3 - normal - lattice.component] -= factor * lattice.sign * e;
  }
}

void fdtd_far_field(const struct fdtd_surface *surface, double complex *e_theta, double complex *e_phi) {
  const struct fdtd_monitor *monitor = surface->monitor;
  const double eps = monitor->surroundings->eps, mu = monitor->surroundings->mu;
  const double wave_number = 2 * M_PI * surface->frequency * sqrt(eps * mu), impedance = sqrt(mu / eps);
#pragma omp parallel for schedule(dynamic)
  for (int64_t i = 0; i < monitor->angle_counts[0] * monitor->angle_counts[1]; i++) {
    const double theta = monitor->angles[0][i / monitor->angle_counts[1]] * M_PI / 180;
    const double phi = monitor->angles[1][i % monitor->angle_counts[1]] * M_PI / 180;
    const double units[3][3] = {{sin(theta) * cos(phi), sin(theta) * sin(phi), cos(theta)},
                                {cos(theta) * cos(phi), cos(theta) * sin(phi), -sin(theta)},
                                {-sin(phi), cos(phi), 0}};
    double direction[3];
    for (int axis = 0; axis < 3; axis++)
      direction[axis] = units[0][fdtd_user_axis(surface->grid, axis)];
    double complex electric[3] = {0}, magnetic[3] = {0};
    radiate(surface, direction, wave_number, electric, magnetic);
    e_theta[i] = e_phi[i] = 0;
    for (int axis = 0; axis < 3; axis++) {
      const double along_theta = units[1][fdtd_user_axis(surface->grid, axis)],
                   along_phi = units[2][fdtd_user_axis(surface->grid, axis)];
      e_theta[i] += wave_number / (4 * M_PI) * FDTD_I *
                    (impedance * electric[axis] * along_theta + magnetic[axis] * along_phi);
      e_phi[i] += wave_number / (4 * M_PI) * FDTD_I *
                  (impedance * electric[axis] * along_phi - magnetic[axis] * along_theta);
    }
  }
}
