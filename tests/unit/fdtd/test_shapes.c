#include "../unit.h"

#include "fdtd/shapes.h"

// The volume that the cubes of a shifted grid find, which must also agree with the coarser test of overlap.
static double measured_volume(const struct fdtd_shape *shape, double side) {
  const double shift[3] = {random_between(0, side), random_between(0, side), random_between(0, side)};
  const int count = (int)(2.4 / side);
  double volume = 0;
  for (int cell = 0; cell < count * count * count; cell++) {
    struct fdtd_cuboid cube = {{0}, {side / 2, side / 2, side / 2}};
    for (int axis = 0, rest = cell; axis < 3; axis++, rest /= count)
      cube.center[axis] = shift[axis] - 1.2 + rest % count * side;
    const double fraction = fdtd_cover_of(shape, &cube).fraction;
    const enum fdtd_overlap overlap = fdtd_overlap_of(shape, &cube);
    if (overlap != FDTD_CUT)
      assert_near(fraction, overlap == FDTD_INSIDE, 0);
    volume += fraction * side * side * side;
  }
  return volume;
}

TEST(covers_add_up_to_the_volumes_of_round_shapes) {
  for (int trial = 0; trial < 8; trial++) {
    const double r = trial % 2 ? random_between(0.5, 0.9) : random_between(0.01, 0.2),
                 half = random_between(0.02, 0.9);
    const struct fdtd_shape sphere = {FDTD_SPHERE, {0}, {r, r, r}, r};
    const struct fdtd_shape cylinder = {FDTD_CYLINDER, {0}, {r, half, r}, r, 1};
    assert_near(measured_volume(&sphere, 0.1) / (4 * M_PI / 3 * r * r * r), 1, 3e-3);
    assert_near(measured_volume(&cylinder, 0.1) / (2 * M_PI * r * r * half), 1, 3e-3);
  }
}

TEST(covers_add_up_to_the_volume_of_a_star_exactly) {
  enum { CORNERS = 9 };
  for (int trial = 0; trial < 6; trial++) {
    double vertices[CORNERS][2], area = 0;
    for (int i = 0; i < CORNERS; i++) {
      const double radius = random_between(0.1, 0.9);
      vertices[i][0] = radius * cos(2 * M_PI * i / CORNERS);
      vertices[i][1] = radius * sin(2 * M_PI * i / CORNERS);
    }
    for (int i = 0, before = CORNERS - 1; i < CORNERS; before = i++)
      area += (vertices[before][0] * vertices[i][1] - vertices[i][0] * vertices[before][1]) / 2;
    struct fdtd_shape star = {FDTD_POLYGON, {0}, {0.9, 0.9, 0.9}, 0, trial % 3, (const double(*)[2])vertices,
                              CORNERS};
    star.reach[star.axis] = 0.33;
    assert_near(measured_volume(&star, 0.15), 0.66 * area, 1e-9);
  }
}
