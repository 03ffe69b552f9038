// Across the box, a plane wave of any direction is a polynomial of low degree, to ten digits. So the currents
// are first gathered onto Chebyshev's points, about three a wavelength, and each direction sums over those
// alone.
#include "fdtd/far_field.h"

#include "core/ranks.h"

enum { LATTICES = 12, DIRECTIONS_AT_ONCE = 64 };

// Along one axis, in cells from node 0. They lie in pairs about the middle.
struct points {
  int count;
  double *places;
};

// A lattice's currents on the points. The inner axis is the user's z if it has that, along which the phases
// stay the same while phi goes round.
struct sheet {
  struct fdtd_lattice lattice;
  int inner;        // of the lattice's two axes
  double *currents; // [outer point][inner point][4]: e and g, as pairs of reals
};

struct box {
  const struct fdtd_surface *surface;
  double wave_number;
  struct points points[3];
  struct sheet sheets[LATTICES];
};

// What a thread keeps from one direction to the next.
struct view {
  double k[3];
  double complex *phases[3];      // of the points, over that of their middle
  double complex *sums[LATTICES]; // [outer point][2]: e and g, summed along the inner axis
};

static struct points choose_points(struct fw_arena *arena, const struct box *box, int axis) {
  const struct fdtd_region *region = &box->surface->monitor->region;
  const double reach = (region->last[axis] - region->first[axis]) / 2.0;
  const double phase = box->wave_number * reach * box->surface->grid->h;
  struct points points = {2 * (int)ceil(phase / 2 + 4 * cbrt(phase)) + 4};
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

// Then each pair of points about the middle of the inner axis gives way to its sum and its difference, which
// meet a cosine and a sine.
static void gather_currents(const struct box *box, const struct sheet *sheet) {
  FW_LOCAL_ARENA(arena);
  const struct fdtd_lattice *lattice = &sheet->lattice;
  const int inner = sheet->inner, outer = !inner;
  const struct points along = box->points[lattice->axes[inner]], across = box->points[lattice->axes[outer]];
  const double *shares[2] = {find_shares(&arena, lattice, inner, along),
                             find_shares(&arena, lattice, outer, across)};
  const int64_t width = 4 * (int64_t)along.count;
  double *rows = FW_NEW(&arena, double, lattice->count[outer] * width);
  for (int64_t j = 0; j < lattice->count[outer]; j++) {
    double *row = rows + j * width;
    for (int64_t i = 0; i < lattice->count[inner]; i++) {
      const int64_t at = j * lattice->stride[outer] + i * lattice->stride[inner];
      const double complex e = lattice->e[at], g = lattice->sign * lattice->h[at];
      const double values[4] = {creal(e), cimag(e), creal(g), cimag(g)};
      for (int m = 0; m < along.count; m++)
        for (int part = 0; part < 4; part++)
          row[4 * m + part] += shares[0][i * along.count + m] * values[part];
    }
    for (int64_t m = 0; m < width / 2; m++) {
      double *mirrored = &row[width - 4 - m / 4 * 4 + m % 4];
      const double difference = row[m] - *mirrored;
      row[m] += *mirrored;
      *mirrored = difference;
    }
    for (int64_t n = 0; n < across.count; n++)
      for (int64_t m = 0; m < width; m++)
        sheet->currents[n * width + m] += shares[1][j * across.count + n] * row[m];
  }
}

static double complex phase_of(double angle) {
  return CMPLX(cos(angle), -sin(angle));
}

static double middle_of(const struct points *points) {
  return (points->places[0] + points->places[points->count - 1]) / 2;
}

static void sum_inner_axis(const struct box *box, const struct sheet *sheet, const double complex *phases,
                           double complex *sums) {
  const int count = box->points[sheet->lattice.axes[sheet->inner]].count;
  for (int64_t n = 0; n < box->points[sheet->lattice.axes[!sheet->inner]].count; n++) {
    const double *row = sheet->currents + 4 * n * count;
    double by_cosine[4] = {0}, by_sine[4] = {0};
    for (int m = 0; m < count / 2; m++)
#pragma omp simd
      for (int part = 0; part < 4; part++) {
        by_cosine[part] += creal(phases[m]) * row[4 * m + part];
        by_sine[part] += cimag(phases[m]) * row[4 * (count - 1 - m) + part];
      }
    for (int i = 0; i < 2; i++)
      sums[2 * n + i] = CMPLX(by_cosine[2 * i] - by_sine[2 * i + 1], by_cosine[2 * i + 1] + by_sine[2 * i]);
  }
}

static struct view start_view(struct fw_arena *arena, const struct box *box) {
  struct view view = {{NAN, NAN, NAN}};
  for (int axis = 0; axis < 3; axis++)
    view.phases[axis] = FW_NEW(arena, double complex, box->points[axis].count);
  for (int number = 0; number < LATTICES; number++) {
    const struct sheet *sheet = &box->sheets[number];
    view.sums[number] =
        FW_NEW(arena, double complex, 2 * box->points[sheet->lattice.axes[!sheet->inner]].count);
  }
  return view;
}

static void turn_view(const struct box *box, int axis, double k, struct view *view) {
  if (view->k[axis] == k)
    return;
  view->k[axis] = k;
  const struct points *points = &box->points[axis];
  for (int m = 0; m < points->count / 2; m++) {
    view->phases[axis][m] = phase_of(k * (points->places[m] - middle_of(points)) * box->surface->grid->h);
    view->phases[axis][points->count - 1 - m] = conj(view->phases[axis][m]);
  }
  for (int number = 0; number < LATTICES; number++)
    if (box->sheets[number].lattice.axes[box->sheets[number].inner] == axis)
      sum_inner_axis(box, &box->sheets[number], view->phases[axis], view->sums[number]);
}

// From the currents J = m x H and M = -m x E on the faces, m being outward. With g for H, J is -g along E's
// own axis. H's mean over the two sides of a face is undone for the wave that goes in this direction. Phases
// are counted from the middle of the box, and the first and last points lie on its faces.
static void radiate(const struct box *box, const struct view *view, double complex electric[3],
                    double complex magnetic[3]) {
  double means[3];
  for (int axis = 0; axis < 3; axis++)
    means[axis] = cos(view->k[axis] * box->surface->grid->h / 2);
  for (int number = 0; number < LATTICES; number++) {
    const struct fdtd_lattice *lattice = &box->sheets[number].lattice;
    const int normal = lattice->face->normal, outer = lattice->axes[!box->sheets[number].inner];
    const double complex factor =
        lattice->face->outward *
        view->phases[normal][lattice->face->outward > 0 ? 0 : box->points[normal].count - 1];
    double complex by_cosine[2] = {0}, by_sine[2] = {0};
    for (int n = 0; n < box->points[outer].count; n++)
      for (int i = 0; i < 2; i++) {
        by_cosine[i] += creal(view->phases[outer][n]) * view->sums[number][2 * n + i];
        by_sine[i] += cimag(view->phases[outer][n]) * view->sums[number][2 * n + i];
      }
    electric[lattice->component] -= factor * (by_cosine[1] + by_sine[1] * FDTD_I) / means[normal];
    magnetic[3 - normal - lattice->component] -=
        factor * lattice->sign * (by_cosine[0] + by_sine[0] * FDTD_I);
  }
}

static void look_from(const struct box *box, struct view *view, double theta, double phi,
                      double complex *e_theta, double complex *e_phi) {
  const struct fdtd_grid *grid = box->surface->grid;
  const struct fdtd_material *medium = box->surface->monitor->surroundings;
  const double impedance = sqrt(medium->mu / medium->eps);
  const double units[3][3] = {{sin(theta) * cos(phi), sin(theta) * sin(phi), cos(theta)},
                              {cos(theta) * cos(phi), cos(theta) * sin(phi), -sin(theta)},
                              {-sin(phi), cos(phi), 0}};
  double angle = 0;
  for (int axis = 0; axis < 3; axis++) {
    turn_view(box, axis, box->wave_number * units[0][fdtd_user_axis(grid, axis)], view);
    angle += view->k[axis] * (grid->corner[axis] + middle_of(&box->points[axis]) * grid->h);
  }
  double complex electric[3] = {0}, magnetic[3] = {0};
  radiate(box, view, electric, magnetic);
  const double complex scale = box->wave_number / (4 * M_PI) * FDTD_I * phase_of(angle);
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
    box.sheets[number] = (struct sheet){
        lattice, fdtd_user_axis(surface->grid, lattice.axes[1]) == 2,
        FW_NEW(&arena, double,
               4 * (int64_t)box.points[lattice.axes[0]].count * box.points[lattice.axes[1]].count)};
  }
  const int64_t phis = monitor->angle_counts[1], count = monitor->angle_counts[0] * phis;
#pragma omp parallel
  {
#pragma omp for schedule(dynamic)
    for (int number = 0; number < LATTICES; number++)
      gather_currents(&box, &box.sheets[number]);
    FW_LOCAL_ARENA(own);
    struct view view = start_view(&own, &box);
#pragma omp for schedule(dynamic, DIRECTIONS_AT_ONCE)
    for (int64_t i = 0; i < count; i++) {
      e_theta[i] = e_phi[i] = 0;
      if (i / DIRECTIONS_AT_ONCE % fw_ranks() == fw_rank())
        look_from(&box, &view, monitor->angles[0][i / phis] * M_PI / 180,
                  monitor->angles[1][i % phis] * M_PI / 180, &e_theta[i], &e_phi[i]);
    }
  }
  FW_TRY(fdtd_sum_phasors(e_theta, count));
  return fdtd_sum_phasors(e_phi, count);
}
