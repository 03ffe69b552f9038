#include "nbody/frame.h"

#include "nbody/quantiles.h"

static double nearest_power_of_two(double value) {
  return exp2(round(log2(value)));
}

static double free_fall_time(double radius, double G_mass) {
  return nearest_power_of_two(radius * sqrt(radius / G_mass));
}

// `near_share` of the mass sets the pace of what happens within `radius`.
static struct nbody_frame frame_for(const struct nbody_settings *settings, double radius, double mass,
                                    double near_share) {
  radius = fmax(radius, sqrt(settings->law.softening_squared));
  const double length = nearest_power_of_two(radius), G_mass = settings->units.G * mass;
  // A far body's mass, in the units of the near ones, must not overflow in its pair with itself.
  const double unit_share = fmax(near_share, settings->precision == FW_SINGLE ? 0x1p-26 : 0);
  return (struct nbody_frame){length, free_fall_time(length, unit_share * G_mass), .near_share = near_share,
                              .pull_share = 1, .dynamical_time = free_fall_time(radius, near_share * G_mass)};
}

struct nbody_frame nbody_frame_at_rest(const struct nbody_settings *settings, double radius, double mass) {
  return frame_for(settings, radius, mass, 1);
}

struct nbody_bulk nbody_bulk_of(const void *vectors, size_t stride, int64_t count) {
  FW_LOCAL_ARENA(scratch);
  struct nbody_weighted *items = FW_NEW(&scratch, struct nbody_weighted, count);
  const double *first = vectors;
  const int64_t each = (int64_t)(stride / sizeof *first);
  struct nbody_bulk bulk;
  for (int axis = 0; axis < 3; axis++) {
    for (int64_t i = 0; i < count; i++)
      items[i] = (struct nbody_weighted){first[i * each + axis], 1};
    bulk.middle[axis] = nbody_median(items, count);
  }
  int64_t apart = 0;
  for (int64_t i = 0; i < count; i++) {
    items[apart] = (struct nbody_weighted){nbody_distance(first + i * each, bulk.middle), 1};
    apart += items[apart].value > 0;
  }
  bulk.radius = apart ? nbody_median(items, apart) : 0;
  return bulk;
}

// Of the mass, with far bodies weighted by this power of their distance. Twice the sum leaves the whole to
// any system of equal masses.
static double share_of(const struct nbody_body *bodies, int64_t count, struct nbody_bulk bulk, int power) {
  double weighted = 0, total = 0;
  for (int64_t i = 0; i < count; i++) {
    if (bodies[i].mass == 0)
      continue;
    const double distance = nbody_distance(bodies[i].position, bulk.middle);
    weighted += bodies[i].mass * (distance > bulk.radius ? pow(bulk.radius / distance, power) : 1);
    total += bodies[i].mass;
  }
  return fmin(2 * weighted / total, 1);
}

struct nbody_frame nbody_frame_of(const struct nbody_settings *settings, const struct nbody_body *bodies,
                                  int64_t count) {
  struct nbody_bulk bulk = nbody_bulk_of(bodies->position, sizeof *bodies, count);
  bulk.radius = bulk.radius > 0 ? bulk.radius : 1;
  const struct nbody_body center = nbody_center_of(bodies, count);
  struct nbody_frame frame = frame_for(settings, bulk.radius, center.mass, share_of(bodies, count, bulk, 3));
  frame.pull_share = share_of(bodies, count, bulk, 2);
  const double crawl = 0x1p-10 * frame.length / frame.time, spread = nearest_power_of_two(bulk.radius);
  for (int axis = 0; axis < 3; axis++) {
    if (fabs(bulk.middle[axis]) > 2 * spread)
      frame.origin[axis] = round(bulk.middle[axis] / spread) * spread;
    frame.velocity[axis] = round(center.velocity[axis] / crawl) * crawl;
  }
  return frame;
}
