#include "fdtd/conductors.h"

#include <math.h>

static const double speck_side = 1e-5; // in cells

// A plate or a wire that falls between the nodes would vanish. It also holds what it would on the nearest.
static struct fdtd_cuboid moved_speck(const struct fdtd_grid *grid, const struct fdtd_shape *shape,
                                      const double position[3]) {
  struct fdtd_cuboid speck = fdtd_cube_at(grid, position, speck_side);
  double offsets[3], across = 0;
  for (int axis = 0; axis < 3; axis++) {
    offsets[axis] = grid->is_flat[axis] ? 0 : remainder(shape->center[axis] - grid->corner[axis], grid->h);
    across += axis == shape->axis ? 0 : offsets[axis] * offsets[axis];
  }
  for (int axis = 0; axis < 3 && shape->kind != FDTD_SPHERE; axis++) {
    const bool is_round = shape->kind == FDTD_CYLINDER && axis != shape->axis;
    if (is_round ? sqrt(across) > shape->radius : fabs(offsets[axis]) > shape->reach[axis])
      speck.center[axis] += offsets[axis];
  }
  return speck;
}

// The most that one of the first `count` objects covers of a box.
static enum fdtd_overlap most_overlap(const struct fdtd_view *view, int64_t count,
                                      const struct fdtd_cuboid *box) {
  enum fdtd_overlap most = FDTD_APART;
  for (int64_t i = 0; i < count && most != FDTD_INSIDE; i++) {
    const enum fdtd_overlap overlap = fdtd_overlap_of(&view->objects[i]->shape, box);
    most = overlap > most ? overlap : most;
  }
  return most;
}

// Whether the object at this depth, or below them all the base, shows in a speck. Where the surface of one
// above passes through, the speck's corners decide: a hole that is flush with its plate leaves no skin.
static bool shows(const struct fdtd_grid *grid, const struct fdtd_view *view, int64_t depth,
                  const struct fdtd_cuboid *speck) {
  const struct fdtd_shape *shape = depth < view->count ? &view->objects[depth]->shape : NULL;
  if (shape && fdtd_overlap_of(shape, speck) == FDTD_APART)
    return false;
  const enum fdtd_overlap hidden = most_overlap(view, depth, speck);
  if (hidden != FDTD_CUT)
    return hidden == FDTD_APART;
  for (int corner = 0; corner < 8; corner++) {
    struct fdtd_cuboid mote = fdtd_cube_at(grid, speck->center, speck_side / 100);
    for (int axis = 0; axis < 3; axis++)
      if (!shape || shape->reach[axis] > speck->reach[axis])
        mote.center[axis] += corner >> axis & 1 ? speck->reach[axis] : -speck->reach[axis];
    if ((!shape || fdtd_overlap_of(shape, &mote) != FDTD_APART) &&
        most_overlap(view, depth, &mote) == FDTD_APART)
      return true;
  }
  return false;
}

bool fdtd_is_in_conductor(const struct fdtd_grid *grid, const struct fdtd_view *view,
                          const double position[3]) {
  const struct fdtd_cuboid speck = fdtd_cube_at(grid, position, speck_side);
  for (int64_t depth = 0; depth < view->count; depth++) {
    const struct fdtd_object *object = view->objects[depth];
    if (!object->material->is_pec)
      continue;
    const struct fdtd_cuboid moved = moved_speck(grid, &object->shape, position);
    if (shows(grid, view, depth, &speck) || shows(grid, view, depth, &moved))
      return true;
  }
  return view->base->is_pec && shows(grid, view, view->count, &speck);
}
