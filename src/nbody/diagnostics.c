#include "nbody/diagnostics.h"

#include "nbody/quantiles.h"

#include <string.h>

static const double mass_fractions[NBODY_RADII] = {0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9};

// Sums over the bodies of mass times: 1, the potential, v^2, x.a, x, v and x cross v.
enum {
  MASS,
  POTENTIAL,
  SPEED_SQUARED,
  WORK,
  POSITION,
  VELOCITY = POSITION + 3,
  SPIN = VELOCITY + 3,
  SUMS = SPIN + 3
};

static void add_cross(double sum[3], double weight, const double a[3], const double b[3]) {
  for (int axis = 0; axis < 3; axis++)
    sum[axis] += weight * (a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3]);
}

// In the frame's lengths and times, about a moving center. Short sums first, so that rounding does not pile
// up.
static void sum_over_bodies(const struct nbody_system *system, const double center[3], const double drift[3],
                            double sums[SUMS]) {
  enum { BLOCK = 1024 };
  memset(sums, 0, SUMS * sizeof *sums);
  const int64_t end = system->order.massive;
  for (int64_t first = 0; first < end; first += BLOCK) {
    double part[SUMS] = {0}, x[3], v[3], a[3];
    for (int64_t i = first; i < fw_min(first + BLOCK, end); i++) {
      const double mass = system->masses[i];
      nbody_get_vector(system->host.position, i, x);
      nbody_get_vector(system->host.velocity, i, v);
      nbody_get_vector(system->host.acceleration, i, a);
      for (int axis = 0; axis < 3; axis++) {
        x[axis] -= center[axis];
        v[axis] -= drift[axis];
      }
      part[MASS] += mass;
      part[POTENTIAL] += mass * system->host.measure[i];
      part[SPEED_SQUARED] += mass * nbody_dot(v, v);
      part[WORK] += mass * nbody_dot(x, a);
      for (int axis = 0; axis < 3; axis++) {
        part[POSITION + axis] += mass * x[axis];
        part[VELOCITY + axis] += mass * v[axis];
      }
      add_cross(part + SPIN, mass, x, v);
    }
    for (int i = 0; i < SUMS; i++)
      sums[i] += part[i];
  }
}

static void find_radii(const struct nbody_system *system, const double center[3], double radii[NBODY_RADII]) {
  FW_LOCAL_ARENA(scratch);
  const int64_t massive = system->order.massive;
  struct nbody_weighted *items = FW_NEW(&scratch, struct nbody_weighted, massive);
  for (int64_t i = 0; i < massive; i++) {
    double x[3];
    nbody_get_vector(system->host.position, i, x);
    items[i] = (struct nbody_weighted){nbody_distance(x, center) * system->frame.length, system->masses[i]};
  }
  nbody_find_quantiles(items, massive, mass_fractions, NBODY_RADII, radii);
}

static struct nbody_energies compare(double kinetic, double potential, double first_kinetic,
                                     double first_potential) {
  // A system with next to no energy, such as a parabolic pair, is measured against its two parts.
  const double parts = first_kinetic - first_potential, energy = fabs(first_kinetic + first_potential);
  const double scale = energy > 1e-6 * parts ? energy : parts;
  const double change = (kinetic - first_kinetic) + (potential - first_potential);
  return (struct nbody_energies){kinetic, change == 0 ? 0 : change / scale,
                                 potential == 0 ? 0 : kinetic / -potential};
}

struct nbody_diagnostics nbody_diagnose(const struct nbody_system *system, double time,
                                        const struct nbody_diagnostics *first) {
  const struct nbody_frame *frame = &system->frame;
  const double speed = frame->length / frame->time;
  double sums[SUMS], center[3] = {0}, drift[3] = {0};
  sum_over_bodies(system, center, drift, sums);
  const double mass = sums[MASS];
  struct nbody_diagnostics row = {time, mass, sums[POTENTIAL] / 2 * speed * speed};
  for (int axis = 0; axis < 3; axis++) {
    center[axis] = sums[POSITION + axis] / mass;
    drift[axis] = sums[VELOCITY + axis] / mass;
    row.center[axis] = center[axis] * frame->length + (frame->origin[axis] + frame->velocity[axis] * time);
    row.center_velocity[axis] = drift[axis] * speed + frame->velocity[axis];
    row.momentum[axis] = mass * row.center_velocity[axis];
  }
  sum_over_bodies(system, center, drift, sums); // the frame may have left the center of mass far behind
  for (int axis = 0; axis < 3; axis++)
    row.angular_momentum[axis] = sums[SPIN + axis] * frame->length * speed;
  add_cross(row.angular_momentum, mass, row.center, row.center_velocity);

  const double inner = sums[SPEED_SQUARED] / 2 * speed * speed;
  row.centered.kinetic = inner;
  row.given.kinetic = inner + mass * nbody_dot(row.center_velocity, row.center_velocity) / 2;
  first = first ? first : &row;
  row.given = compare(row.given.kinetic, row.potential, first->given.kinetic, first->potential);
  row.centered = compare(inner, row.potential, first->centered.kinetic, first->potential);
  row.virial = 2 * inner + row.potential;
  row.force_virial = 2 * inner + sums[WORK] * speed * speed;
  find_radii(system, center, row.lagrangian_radii);
  return row;
}

enum quantity { NUMBER, TIME, LENGTH, SPEED, WEIGHT, MOMENTUM, ANGULAR_MOMENTUM, ENERGY };

static const struct column {
  const char *name;
  size_t offset;
  int width;
  enum quantity quantity;
  const char *description;
} columns[] = {
#define AT(member) offsetof(struct nbody_diagnostics, member)
    {"time", AT(time), 1, TIME, "time of the output"},
    {"mass", AT(mass), 1, WEIGHT, "mass of all bodies"},
    {"kinetic", AT(given.kinetic), 1, ENERGY, "kinetic energy T"},
    {"potential", AT(potential), 1, ENERGY, "potential energy W, under the law in use"},
    {"energy_error", AT(given.energy_error), 1, NUMBER, "(E - E0)/|E0|"},
    {"virial_ratio", AT(given.virial_ratio), 1, NUMBER, "T/|W|"},
    {"internal_kinetic", AT(centered.kinetic), 1, ENERGY, "T about the center of mass"},
    {"internal_energy_error", AT(centered.energy_error), 1, NUMBER, "(E - E0)/|E0| about the center of mass"},
    {"internal_virial_ratio", AT(centered.virial_ratio), 1, NUMBER, "T/|W| about the center of mass"},
    {"virial", AT(virial), 1, ENERGY, "2T + W about the center of mass"},
    {"force_virial", AT(force_virial), 1, ENERGY,
     "2T + sum of m x.a, which is 0 in equilibrium under any law"},
    {"momentum", AT(momentum), 3, MOMENTUM, "total momentum"},
    {"angular_momentum", AT(angular_momentum), 3, ANGULAR_MOMENTUM, "about the origin"},
    {"center", AT(center), 3, LENGTH, "center of mass"},
    {"center_velocity", AT(center_velocity), 3, SPEED, "velocity of the center of mass"},
    {"lagrangian_radii", AT(lagrangian_radii), NBODY_RADII, LENGTH,
     "radii about the center of mass that hold the mass_fractions"},
#undef AT
};

#define TIMES "/series/time"

struct fw_series *nbody_create_series(const struct nbody_system *system) {
  struct fw_arena *arena = system->job->arena;
  const struct nbody_units *u = &system->settings.units;
  const char *momentum = fw_format(arena, "%s %s", u->mass, u->velocity);
  const char *const units[] = {"1",
                               u->time,
                               u->length,
                               u->velocity,
                               u->mass,
                               momentum,
                               fw_format(arena, "%s %s", u->length, momentum),
                               fw_format(arena, "%s (%s)^2", u->mass, u->velocity)};
  struct fw_series *first = NULL;
  for (const struct column *column = columns; column < columns + FW_COUNT_OF(columns); column++) {
    struct fw_series *series =
        fw_series_create(system->job, (struct fw_array){fw_format(arena, "/series/%s", column->name),
                                                        units[column->quantity],
                                                        column->description,
                                                        FW_FLOAT64,
                                                        column->width > 1 ? 2 : 1,
                                                        {0, column->width},
                                                        .scales = {first ? TIMES : NULL}});
    first = first ? first : series;
  }
  return first;
}

void nbody_append_series(struct fw_series *series, const struct nbody_diagnostics *row) {
  for (int i = 0; i < FW_COUNT_OF(columns); i++, series = series->next)
    fw_series_append(series, (const char *)row + columns[i].offset);
}

struct nbody_diagnostics nbody_series_row(const struct fw_series *series, int64_t row) {
  struct nbody_diagnostics found;
  for (int i = 0; i < FW_COUNT_OF(columns); i++, series = series->next)
    memcpy((char *)&found + columns[i].offset, (const double *)series->array.data + row * columns[i].width,
           (size_t)columns[i].width * sizeof(double));
  return found;
}

void nbody_describe_fractions(struct fw_contents *results) {
  fw_add_attribute(results, (struct fw_attribute){"/series/lagrangian_radii", "mass_fractions", FW_FLOAT64,
                                                  NBODY_RADII, mass_fractions});
}
