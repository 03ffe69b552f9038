#include "viewer/camera.h"

#include <math.h>
#include <stdbool.h>

struct viewer_camera viewer_front_camera(void) {
  return (struct viewer_camera){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, .zoom = 1};
}

void viewer_turn(struct viewer_camera *camera, int axis, double degrees) {
  const double cosine = cos(degrees * M_PI / 180), sine = sin(degrees * M_PI / 180);
  double *first = camera->axes[(axis + 1) % 3], *second = camera->axes[(axis + 2) % 3];
  for (int i = 0; i < 3; i++) {
    const double turned = cosine * first[i] - sine * second[i];
    second[i] = sine * first[i] + cosine * second[i];
    first[i] = turned;
  }
}

double viewer_half_width(const struct viewer_camera *camera, const struct viewer_bodies *bodies) {
  const double margin = 1.02; // keeps the fastest body off the very edge
  const bool is_speed = camera->space == VIEWER_VELOCITIES;
  return (is_speed ? margin * bodies->reach[VIEWER_VELOCITIES] : camera->half_width) / camera->zoom;
}
