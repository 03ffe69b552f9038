#include "nbody/bodies.h"

struct nbody_body nbody_center_of(const struct nbody_body *bodies, int64_t count) {
  long double mass = 0, position[3] = {0}, velocity[3] = {0};
  for (int64_t i = 0; i < count; i++) {
    mass += bodies[i].mass;
    for (int axis = 0; axis < 3; axis++) {
      position[axis] += (long double)bodies[i].mass * bodies[i].position[axis];
      velocity[axis] += (long double)bodies[i].mass * bodies[i].velocity[axis];
    }
  }
  struct nbody_body center = {(double)mass};
  for (int axis = 0; axis < 3; axis++) {
    center.position[axis] = (double)(position[axis] / mass);
    center.velocity[axis] = (double)(velocity[axis] / mass);
  }
  return center;
}

int64_t nbody_count_masses(const struct nbody_body *bodies, int64_t count) {
  int64_t masses = 0;
  for (int64_t i = 0; i < count; i++)
    masses += bodies[i].mass > 0;
  return masses;
}
