// Across the box, a plane wave of any direction is a polynomial of low degree, to ten digits. So the currents
// are first gathered onto Chebyshev's points, about three a wavelength, and each direction sums over those
// alone.
#include "fdtd/far_field.h"

#include "core/ranks.h"

enum { LATTICES = 12 };

// Along one axis, in cells from node 0.
struct points {
  int count;
  double *places;
};

struct box {
  const struct fdtd_surface *surface;
  double wave_number;
  struct points points[3];
  double *currents[LATTICES]; // [point along axes[1]][point along axes[0]][4]: e and g, as pairs of reals
};

static struct points choose_points(struct fw_arena *arena, const struct box *box, int axis) {
  const struct fdtd_region *region = &box->surface->monitor->region;
  const double reach = (region->last[axis] - region->first[axis]) / 2.0;
  const double phase = box->wave_number * reach * box->surface->grid->h;
  struct points points = {(int)ceil(phase + 8 * cbrt(phase)) + 4};
  points.places = FW_NEW(arena, double, points.count);
  for (int m = 0; m < points.count; m++)
    points.places[m] = region->first[axis] + reach * (1 + cos(M_PI * m / (points.count - 1)));
  return points;
}

// [i][m]: Lagrange's polynomial m at the lattice's point i, times the length that this stands for.
static double *find_shares(struct fw_arena *arena, const struct fdtd_lattice *lattice, int k,
                           struct points points) {
  double *shares = FW_NEW(arena, double, (int64_t)lattice->count[k] * points.count);
  for (int i = 0; i < lattice->count[k]; i++) {
    double *own = shares + (int64_t)i * points.count, sum = 0;
    for (int m = 0; m < points.count; m++) {
      const double distance = fdtd_lattice_place(lattice, k, i) - points.places[m];
      own[m] = (m % 2 ? -1 : 1) * (m % (points.count - 1) ? 1 : 0.5) / (distance != 0 ? distance : 1e-30);
      sum += own[m];
    }
    for (int m = 0; m < points.count; m++)
      own[m] *= fdtd_lattice_weight(lattice, k, i) / sum;
  }
  return shares;
}

static void gather_currents(const struct box *box, int number) {
  FW_LOCAL_ARENA(arena);
  const struct fdtd_lattice lattice = fdtd_lattice_of(box->surface, number);
  const struct points along = box->points[lattice.axes[0]], across = box->points[lattice.axes[1]];
  const double *shares[2] = {find_shares(&arena, &lattice, 0, along),
                             find_shares(&arena, &lattice, 1, across)};
  const int64_t width = 4 * (int64_t)along.count;
  double *rows = FW_NEW(&arena, double, lattice.count[1] * width);
  for (int64_t j = 0; j < lattice.count[1]; j++) {
    double *row = rows + j * width;
    for (int64_t i = 0; i < lattice.count[0]; i++) {
      const int64_t at = j * lattice.stride[1] + i * lattice.stride[0];
      const double complex e = lattice.e[at], g = lattice.sign * lattice.h[at];
      const double values[4] = {creal(e), cimag(e), creal(g), cimag(g)};
      for (int m = 0; m < along.count; m++)
        for (int part = 0; part < 4; part++)
          row[4 * m + part] += shares[0][i * along.count + m] * values[part];
    }
    for (int64_t n = 0; n < across.count; n++)
      for (int64_t m = 0; m < width; m++)
        box->currents[number][n * width + m] += shares[1][j * across.count + n] * row[m];
  }
}

static double complex phase_at(const struct box *box, const double k[3], int axis, double cells) {
  const struct fdtd_grid *grid = box->surface->grid;
  const double angle = k[axis] * (grid->corner[axis] + cells * grid->h);
  return CMPLX(cos(angle), -sin(angle));
}

// The integrals of a lattice's e and g, times the phases of the points along each axis.
static void integrate(const struct box *box, int number, const int axes[2], double complex *const phases[3],
                      double complex sums[2]) {
  const double *current = box->currents[number];
  sums[0] = sums[1] = 0;
  for (int n = 0; n < box->points[axes[1]].count; n++) {
    double by_cosine[4] = {0}, by_sine[4] = {0};
    for (int m = 0; m < box->points[axes[0]].count; m++, current += 4)
#pragma omp simd
      for (int part = 0; part < 4; part++) {
        by_cosine[part] += creal(phases[axes[0]][m]) * current[part];
        by_sine[part] += cimag(phases[axes[0]][m]) * current[part];
      }
    for (int i = 0; i < 2; i++)
      sums[i] += phases[axes[1]][n] *
                 CMPLX(by_cosine[2 * i] - by_sine[2 * i + 1], by_cosine[2 * i + 1] + by_sine[2 * i]);
  }
}

// From the currents J = m x H and M = -m x E on the faces, m being outward. With g for H, J is -g along E's
// own axis. H's mean over the two sides of a face is undone for the wave that goes in this direction.
static void radiate(const struct box *box, const double k[3], double complex electric[3],
                    double complex magnetic[3]) {
  FW_LOCAL_ARENA(arena);
  double complex *phases[3];
  for (int axis = 0; axis < 3; axis++) {
    phases[axis] = FW_NEW(&arena, double complex, box->points[axis].count);
    for (int m = 0; m < box->points[axis].count; m++)
      phases[axis][m] = phase_at(box, k, axis, box->points[axis].places[m]);
  }
  for (int number = 0; number < LATTICES; number++) {
    const struct fdtd_lattice lattice = fdtd_lattice_of(box->surface, number);
    const int normal = lattice.face->normal;
    const double complex factor = lattice.face->outward * phase_at(box, k, normal, lattice.face->node);
    double complex sums[2];
    integrate(box, number, lattice.axes, phases, sums);
    electric[lattice.component] -= factor * sums[1] / cos(k[normal] * box->surface->grid->h / 2);
    magnetic[3 - normal - lattice.component] -= factor * lattice.sign * sums[0];
  }
}

static void look_from(const struct box *box, double theta, double phi, double complex *e_theta,
                      double complex *e_phi) {
  const struct fdtd_grid *grid = box->surface->grid;
  const struct fdtd_material *medium = box->surface->monitor->surroundings;
  const double impedance = sqrt(medium->mu / medium->eps);
  const double units[3][3] = {{sin(theta) * cos(phi), sin(theta) * sin(phi), cos(theta)},
                              {cos(theta) * cos(phi), cos(theta) * sin(phi), -sin(theta)},
                              {-sin(phi), cos(phi), 0}};
  double k[3];
  for (int axis = 0; axis < 3; axis++)
    k[axis] = box->wave_number * units[0][fdtd_user_axis(grid, axis)];
  double complex electric[3] = {0}, magnetic[3] = {0};
  radiate(box, k, electric, magnetic);
  const double complex scale = box->wave_number / (4 * M_PI) * FDTD_I;
  for (int axis = 0; axis < 3; axis++) {
    const double along_theta = units[1][fdtd_user_axis(grid, axis)],
                 along_phi = units[2][fdtd_user_axis(grid, axis)];
    *e_theta += scale * (impedance * electric[axis] * along_theta + magnetic[axis] * along_phi);
    *e_phi += scale * (impedance * electric[axis] * along_phi - magnetic[axis] * along_theta);
  }
}

fw_status fdtd_far_field(const struct fdtd_surface *surface, double complex *e_theta, double complex *e_phi) {
  FW_LOCAL_ARENA(arena);
  const struct fdtd_monitor *monitor = surface->monitor;
  const struct fdtd_material *medium = monitor->surroundings;
  struct box box = {surface, 2 * M_PI * surface->frequency * sqrt(medium->eps * medium->mu)};
  for (int axis = 0; axis < 3; axis++)
    box.points[axis] = choose_points(&arena, &box, axis);
  for (int number = 0; number < LATTICES; number++) {
    const struct fdtd_lattice lattice = fdtd_lattice_of(surface, number);
    box.currents[number] = FW_NEW(
        &arena, double, 4 * (int64_t)box.points[lattice.axes[0]].count * box.points[lattice.axes[1]].count);
  }
#pragma omp parallel for schedule(dynamic)
  for (int number = 0; number < LATTICES; number++)
    gather_currents(&box, number);
  const int64_t phis = monitor->angle_counts[1], count = monitor->angle_counts[0] * phis;
#pragma omp parallel for schedule(dynamic, 64)
  for (int64_t i = 0; i < count; i++) {
    e_theta[i] = e_phi[i] = 0;
    if (i % fw_ranks() == fw_rank())
      look_from(&box, monitor->angles[0][i / phis] * M_PI / 180, monitor->angles[1][i % phis] * M_PI / 180,
                &e_theta[i], &e_phi[i]);
  }
  FW_TRY(fdtd_sum_phasors(e_theta, count));
  return fdtd_sum_phasors(e_phi, count);
}
