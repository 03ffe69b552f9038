#include "nbody/frame.h"

static double nearest_power_of_two(double value) {
  return exp2(round(log2(value)));
}

struct nbody_frame nbody_frame_at_rest(double radius, double G_mass) {
  const double length = nearest_power_of_two(radius);
  return (struct nbody_frame){length, nearest_power_of_two(length * sqrt(length / G_mass)),
                              .dynamical_time = nearest_power_of_two(radius * sqrt(radius / G_mass))};
}

struct nbody_frame nbody_frame_of(const struct nbody_body *bodies, int64_t count, double G) {
  FW_LOCAL_ARENA(scratch);
  struct nbody_weighted *items = FW_NEW(&scratch, struct nbody_weighted, count);
  double middle[3];
  for (int axis = 0; axis < 3; axis++) {
    for (int64_t i = 0; i < count; i++)
      items[i] = (struct nbody_weighted){bodies[i].position[axis], 1};
    middle[axis] = nbody_median(items, count);
  }
  int64_t apart = 0;
  for (int64_t i = 0; i < count; i++) {
    items[apart] = (struct nbody_weighted){nbody_distance(bodies[i].position, middle), 1};
    apart += items[apart].value > 0;
  }
  const struct nbody_body center = nbody_center_of(bodies, count);
  struct nbody_frame frame = nbody_frame_at_rest(apart ? nbody_median(items, apart) : 1, G * center.mass);
  const double crawl = 0x1p-10 * frame.length / frame.time;
  for (int axis = 0; axis < 3; axis++) {
    if (fabs(middle[axis]) > 2 * frame.length)
      frame.origin[axis] = round(middle[axis] / frame.length) * frame.length;
    frame.velocity[axis] = round(center.velocity[axis] / crawl) * crawl;
  }
  return frame;
}
