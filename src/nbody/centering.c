#include "nbody/centering.h"

enum { MOST_SAMPLES = 101, LONGEST_DYNAMICAL_TIMES = 4 };

// The bulk's position, velocity or acceleration. What is lost in its spread counts as 0, so a cluster at rest
// is never moved.
static struct nbody_bulk clear_bulk_of(double (*vectors)[3], int64_t count) {
  struct nbody_bulk bulk = nbody_bulk_of(vectors, sizeof *vectors, count);
  for (int axis = 0; axis < 3; axis++)
    if (fabs(bulk.middle[axis]) < bulk.radius / 2)
      bulk.middle[axis] = 0;
  return bulk;
}

static void move_frame(struct nbody_system *system, double now, const double shift[3],
                       const double boost[3]) {
  struct nbody_frame *frame = &system->frame;
  const double speed = frame->length / frame->time;
  for (int axis = 0; axis < 3; axis++) {
    frame->origin[axis] += shift[axis] * frame->length - boost[axis] * speed * now;
    frame->velocity[axis] += boost[axis] * speed;
  }
  for (int64_t i = 0; i < system->count; i++) {
    const double lag = nbody_lag_of(system, i);
    for (int axis = 0; axis < 3; axis++) {
      system->host.position[nbody_at(i, axis, 3)] -= shift[axis] - boost[axis] * lag;
      system->host.velocity[nbody_at(i, axis, 3)] -= boost[axis];
    }
  }
}

struct sample {
  int64_t count;
  double position[MOST_SAMPLES][3], velocity[MOST_SAMPLES][3], acceleration[MOST_SAMPLES][3];
};

// Evenly among the listed bodies, or without a list among all.
static void take_sample(const struct nbody_system *system, const int32_t *bodies, int64_t count,
                        struct sample *sample) {
  sample->count = fw_min(count, MOST_SAMPLES);
  for (int64_t i = 0; i < sample->count; i++) {
    const int64_t place = i * count / sample->count, body = bodies ? bodies[place] : place;
    nbody_locate(system, body, sample->position[i], sample->velocity[i]);
    nbody_get_vector(system->host.acceleration, body, sample->acceleration[i]);
  }
}

static int64_t list_masses(const struct nbody_system *system, const double center[3], double reach,
                           int32_t *bodies) {
  int64_t count = 0;
  for (int32_t body = 0; body < system->count; body++) {
    double position[3], velocity[3];
    nbody_locate(system, body, position, velocity);
    if (system->masses[body] > 0 && !(nbody_distance(position, center) > reach))
      bodies[count++] = body;
  }
  return count;
}

// Rounding hurts only near a mass, so the frame follows the masses amid the bodies; or all, if those are a
// cloud of test particles elsewhere. Returns the spread of all bodies.
static double sample_masses(const struct nbody_system *system, struct sample *sample) {
  FW_LOCAL_ARENA(scratch);
  take_sample(system, NULL, system->count, sample);
  const struct nbody_bulk all = nbody_bulk_of(sample->position, sizeof *sample->position, sample->count);
  int32_t *bodies = FW_NEW(&scratch, int32_t, system->count);
  const int64_t amid = list_masses(system, all.middle, 2 * all.radius, bodies);
  take_sample(system, bodies, amid ? amid : list_masses(system, all.middle, HUGE_VAL, bodies), sample);
  return all.radius;
}

double nbody_center_frame(struct nbody_system *system, double now) {
  struct sample sample;
  const double spread = sample_masses(system, &sample);
  const struct nbody_bulk place = clear_bulk_of(sample.position, sample.count),
                          pull = clear_bulk_of(sample.acceleration, sample.count);
  struct nbody_bulk drift = clear_bulk_of(sample.velocity, sample.count);
  const double leeway =
      fmax(place.radius > 0 ? place.radius : spread, sqrt(system->device.law.softening_squared));

  // Along the chord of its path, the frame strays from the bulk by pull * span^2 / 8.
  const double longest = LONGEST_DYNAMICAL_TIMES * system->frame.dynamical_time / system->frame.time;
  const double span = fmin(sqrt(8 * leeway / sqrt(nbody_dot(pull.middle, pull.middle))), longest);
  for (int axis = 0; axis < 3; axis++)
    drift.middle[axis] += pull.middle[axis] * span / 2;
  move_frame(system, now, place.middle, drift.middle);
  return now + span * system->frame.time;
}
