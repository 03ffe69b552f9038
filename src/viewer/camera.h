// What is looked at, and from where. The projection is orthographic.
#pragma once

#include "viewer/bodies.h"

struct viewer_camera {
  double axes[3][3]; // the screen's right, up and out, in the run's frame
  double half_width; // of positions, before zooming; 0 until the first snapshot sets it
  double zoom;
  enum viewer_space space;
};

struct viewer_camera viewer_front_camera(void);

// Turns the bodies about an axis of the screen, by the right-hand rule.
void viewer_turn(struct viewer_camera *camera, int axis, double degrees);

// Half the shorter side of the picture, in the run's units.
double viewer_half_width(const struct viewer_camera *camera, const struct viewer_bodies *bodies);
