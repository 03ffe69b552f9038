#include "fdtd/eigenpairs.h"

#include <arpack.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { MOST_DENSE = 96, MOST_DEGREE = 81, MOST_RESTARTS = 500, POWER_STEPS = 40, WORK_VECTORS = 3 };
static const double residual_tolerance = 1e-6; // of w^2 eps mu

static double dot(const double *a, const double *b, int64_t count) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < count; i++)
    sum += a[i] * b[i];
  return sum;
}

static void add_scaled(double *to, const double *from, double scale, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    to[i] += scale * from[i];
}

static void apply(const struct fdtd_section *section, const double *from, double *to, double *work) {
  fdtd_section_g(section, from, work, work + 2 * section->points);
  fdtd_section_e(section, work, to, work + 2 * section->points);
}

static void extend_basis(struct fdtd_eigensolver *solver, const double *vector) {
  const int64_t n = 2 * solver->section->points;
  double *rest = memcpy(FW_NEW(solver->arena, double, n), vector, (size_t)n * sizeof *vector);
  for (int round = 0; round < 2; round++)
    for (int64_t i = 0; i < solver->basis->count; i++)
      add_scaled(rest, solver->basis->vectors[i], -dot(solver->basis->vectors[i], rest, n), n);
  const double length = sqrt(dot(rest, rest, n));
  if (length <= 1e-10 * sqrt(dot(vector, vector, n)))
    return;
  for (int64_t i = 0; i < n; i++)
    rest[i] /= length;
  *FW_APPEND(solver->arena, solver->basis->vectors, solver->basis->count) = rest;
}

static bool is_free(const struct fdtd_section *section, int64_t i) {
  return section->eps[i / section->points][i % section->points] > 0;
}

// The same on every rank, and of no symmetry.
static void fill_start(const struct fdtd_section *section, double *vector) {
  for (int64_t i = 0; i < 2 * section->points; i++)
    vector[i] = is_free(section, i) ? 0.3 + sin(0.7 * (double)i * (double)i) : 0;
}

// A Chebyshev polynomial that holds the evanescent modes, from `depth` below 0 up to 0, within 1, and spreads
// the rest.
struct filter {
  const struct fdtd_section *section;
  double depth;
  int degree;
  double *work[3];
};

static struct filter design_filter(struct fw_arena *arena, const struct fdtd_section *section) {
  const int64_t n = 2 * section->points;
  const double top = section->w * section->w * section->highest;
  struct filter filter = {
      section,
      top,
      1,
      {FW_NEW(arena, double, n), FW_NEW(arena, double, n), FW_NEW(arena, double, WORK_VECTORS *n)}};
  double *vector = filter.work[0], *next = filter.work[1];
  fill_start(section, vector);
  for (int step = 0; step < POWER_STEPS; step++) {
    apply(section, vector, next, filter.work[2]);
    const double length = sqrt(dot(next, next, n));
    filter.depth = fmax(1.1 * length / sqrt(dot(vector, vector, n)), top);
    for (int64_t i = 0; i < n; i++)
      vector[i] = next[i] / length;
  }
  filter.degree =
      (int)fmin(4 * sqrt(filter.depth / top), MOST_DEGREE) | 1; // odd, so that what lies deeper stays low
  return filter;
}

static void apply_filter(const struct filter *filter, const double *from, double *to) {
  const int64_t n = 2 * filter->section->points;
  double *before = filter->work[0], *image = filter->work[1];
  memset(before, 0, (size_t)n * sizeof *before);
  memcpy(to, from, (size_t)n * sizeof *to);
  for (int degree = 1; degree <= filter->degree; degree++) {
    apply(filter->section, to, image, filter->work[2]);
    const double factor = degree == 1 ? 1 : 2, scale = 2 / filter->depth;
    for (int64_t i = 0; i < n; i++) {
      const double next = factor * (to[i] + scale * image[i]) - before[i];
      before[i] = to[i];
      to[i] = next;
    }
  }
}

// Adds the invariant subspace of the highest eigenvalues to the basis.
static fw_status run_arnoldi(struct fdtd_eigensolver *solver, int wanted) {
  FW_LOCAL_ARENA(arena);
  const int n = (int)(2 * solver->section->points), columns = (int)fw_min(2 * wanted + 16, n);
  const int work_length = 3 * columns * (columns + 2);
  const struct filter filter = design_filter(&arena, solver->section);
  double *residual = FW_NEW(&arena, double, n), *vectors = FW_NEW(&arena, double, (int64_t)n *columns);
  double *exchange = FW_NEW(&arena, double, 3 * (int64_t)n), *work = FW_NEW(&arena, double, work_length);
  double *values = FW_NEW(&arena, double, 5 * columns);
  const double tolerance = 1e-9;
  a_int settings[11] = {[0] = 1, [2] = MOST_RESTARTS, [6] = 1}, pointers[14] = {0}, request = 0, info = 1;
  fill_start(solver->section, residual);
  for (;;) {
    dnaupd_c(&request, "I", n, "LR", wanted, tolerance, residual, columns, vectors, n, settings, pointers,
             exchange, work, work_length, &info);
    if (request != 1 && request != -1)
      break;
    apply_filter(&filter, exchange + pointers[0] - 1, exchange + pointers[1] - 1);
  }
  if (info >= 0 && settings[4] > 0)
    dneupd_c(1, "P", FW_NEW(&arena, a_int, columns), values, values + columns, vectors, n, 0, 0,
             values + 2 * columns, "I", n, "LR", wanted, tolerance, residual, columns, vectors, n, settings,
             pointers, exchange, work, work_length, &info);
  if (info < 0)
    return fw_fail("the mode solver failed (ARPACK's code %d)", info);
  for (int i = 0; i < settings[4]; i++)
    extend_basis(solver, vectors + (int64_t)i * n);
  return FW_OK;
}

static void project(const struct fdtd_eigensolver *solver, double *matrix) {
  const int64_t n = 2 * solver->section->points, m = solver->basis->count;
#pragma omp parallel if (m * n > FDTD_VALUES_WORTH_THREADS)
  {
    FW_LOCAL_ARENA(arena);
    double *image = FW_NEW(&arena, double, WORK_VECTORS *n + n);
#pragma omp for
    for (int64_t j = 0; j < m; j++) {
      apply(solver->section, solver->basis->vectors[j], image, image + n);
      for (int64_t i = 0; i < m; i++)
        matrix[j * m + i] = dot(solver->basis->vectors[i], image, n);
    }
  }
}

// Without dispersion w^2 times the operator is a parabola in w^2, which three projections fix.
static void find_matrix(const struct fdtd_eigensolver *solver, double *matrix) {
  struct fdtd_section *section = solver->section;
  struct fdtd_basis *basis = solver->basis;
  const int64_t size = basis->count * basis->count;
  if (section->is_dispersive) {
    project(solver, matrix);
    return;
  }
  const double frequency = section->frequency, square = section->w * section->w;
  for (int k = 2; k >= 0 && basis->projected < basis->count; k--) {
    fdtd_tune_section(section, frequency * (1 - 0.25 * k));
    basis->squares[k] = section->w * section->w;
    project(solver, basis->projections[k] = FW_NEW(solver->arena, double, size));
  }
  basis->projected = basis->count;
  for (int k = 0; k < 3 && size > 0; k++) {
    const double own = basis->squares[k], a = basis->squares[(k + 1) % 3], b = basis->squares[(k + 2) % 3];
    add_scaled(matrix, basis->projections[k],
               own / square * (square - a) * (square - b) / ((own - a) * (own - b)), size);
  }
}

// Rayleigh and Ritz. Pairs with a residual are left out, and `right` counts the ones before the first such.
static fw_status solve_in_basis(const struct fdtd_eigensolver *solver, int count, double *values,
                                double *vectors, int *right) {
  FW_LOCAL_ARENA(arena);
  const struct fdtd_section *section = solver->section;
  const int64_t n = 2 * section->points;
  const int m = (int)solver->basis->count;
  double *matrix = FW_NEW(&arena, double, m *m), *mixes = FW_NEW(&arena, double, m *m);
  double *found = FW_NEW(&arena, double, 2 * m), *image = FW_NEW(&arena, double, WORK_VECTORS *n + n);
  find_matrix(solver, matrix);
  if (m > 0 &&
      LAPACKE_dgeev(LAPACK_COL_MAJOR, 'N', 'V', m, matrix, m, found, found + m, NULL, 1, mixes, m) != 0)
    return fw_fail("the mode solver's small eigenproblem did not converge");
  memset(values, 0, (size_t)count * sizeof *values);
  *right = count;
  int kept = 0;
  for (int tried = 0; tried < m && kept < count; tried++) {
    int highest = 0;
    for (int i = 1; i < m; i++)
      highest = found[i] > found[highest] ? i : highest;
    double *vector = memset(vectors + kept * n, 0, (size_t)n * sizeof *vectors);
    for (int i = 0; i < m; i++)
      add_scaled(vector, solver->basis->vectors[i], mixes[highest * m + i], n);
    apply(section, vector, image, image + n);
    add_scaled(image, vector, -found[highest], n);
    if (sqrt(dot(image, image, n) / dot(vector, vector, n)) <=
        residual_tolerance * section->w * section->w * section->highest)
      values[kept++] = found[highest];
    else
      *right = (int)fw_min(*right, kept);
    found[highest] = -HUGE_VAL;
  }
  *right = (int)fw_min(*right, kept);
  return FW_OK;
}

fw_status fdtd_find_eigenpairs(struct fdtd_eigensolver *solver, int needed, int count, double *values,
                               double *vectors) {
  const int64_t n = 2 * solver->section->points;
  const bool is_dense = n <= fw_max(MOST_DENSE, 4 * (count + 4));
  const bool is_first = solver->basis->count == 0;
  for (int64_t i = 0; is_dense && is_first && i < n; i++)
    if (is_free(solver->section, i)) {
      memset(vectors, 0, (size_t)n * sizeof *vectors);
      vectors[i] = 1;
      extend_basis(solver, vectors);
    }
  int right = 0;
  FW_TRY(solve_in_basis(solver, count, values, vectors, &right));
  if (is_dense || right >= needed)
    return FW_OK;
  FW_TRY(run_arnoldi(solver, count + 1));
  return solve_in_basis(solver, count, values, vectors, &right);
}
