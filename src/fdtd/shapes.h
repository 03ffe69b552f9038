// How much of a small box a shape covers, and which way its surface faces there.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum fdtd_shape_kind { FDTD_SPHERE, FDTD_BOX, FDTD_CYLINDER, FDTD_POLYGON };

struct fdtd_shape {
  enum fdtd_shape_kind kind;
  double center[3], reach[3]; // of its bounding box; a reach may be infinite
  double radius;
  int axis;                    // of a cylinder or a polygon
  const double (*vertices)[2]; // anticlockwise, from the centre, along the two axes that follow
  int64_t vertex_count;
};

// A reach is 0 on a flat axis, where the box is a section.
struct fdtd_cuboid {
  double center[3], reach[3];
};

enum fdtd_overlap { FDTD_APART, FDTD_CUT, FDTD_INSIDE };

// It may say FDTD_CUT where the box is only near the surface.
enum fdtd_overlap fdtd_overlap_of(const struct fdtd_shape *shape, const struct fdtd_cuboid *box);

struct fdtd_cover {
  double fraction;
  double normal[3]; // outward, and about as long as the surface is wide, in sections of the box
  bool is_slanted;  // the surface is not made of planes along the axes
};

// The box is a cube, but for flat axes.
struct fdtd_cover fdtd_cover_of(const struct fdtd_shape *shape, const struct fdtd_cuboid *cube);
