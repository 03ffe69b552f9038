#include "fdtd/shapes.h"

#include <math.h>

// Fractions this near to 0 or 1 are rounding errors of a face that lies on the box's own.
static const double negligible = 1e-9;

static double clamp(double value, double low, double high) {
  return value < low ? low : value > high ? high : value;
}

static bool is_round_along(const struct fdtd_shape *shape, int axis) {
  return shape->kind == FDTD_SPHERE || (shape->kind == FDTD_CYLINDER && axis != shape->axis);
}

static bool is_straight_along(const struct fdtd_shape *shape, int axis) {
  return shape->kind == FDTD_BOX || (shape->kind != FDTD_SPHERE && axis == shape->axis);
}

static struct fdtd_cover cover_between_planes(const struct fdtd_shape *shape, const struct fdtd_cuboid *box,
                                              int axis) {
  const double offset = box->center[axis] - shape->center[axis], reach = box->reach[axis];
  if (reach == 0)
    return (struct fdtd_cover){fabs(offset) <= shape->reach[axis]};
  struct fdtd_cover cover = {(clamp(shape->reach[axis] - offset, -reach, reach) -
                              clamp(-shape->reach[axis] - offset, -reach, reach)) /
                             (2 * reach)};
  if (cover.fraction < 1 - negligible)
    cover.normal[axis] = offset < 0 ? -1 : 1;
  return cover;
}

// The chance that a sum of numbers, each uniform between 0 and its width, stays below `limit`.
static double below_plane(const double *widths, int count, double limit) {
  double sum = 0, scale = 1;
  for (int corner = 0; corner < 1 << count; corner++) {
    double depth = limit, term = 1;
    for (int i = 0; i < count; i++)
      depth -= (corner >> i & 1) * widths[i];
    for (int i = 0; i < count; i++)
      term *= corner >> i & 1 ? -depth : depth;
    sum += depth > 0 ? term : 0;
  }
  for (int i = 0; i < count; i++)
    scale *= (i + 1) * widths[i];
  return clamp(sum / scale, 0, 1);
}

static enum fdtd_overlap round_overlap(const struct fdtd_shape *shape, const struct fdtd_cuboid *box) {
  double nearest = 0, farthest = 0;
  for (int axis = 0; axis < 3; axis++)
    if (is_round_along(shape, axis)) {
      const double offset = fabs(box->center[axis] - shape->center[axis]);
      const double near = offset > box->reach[axis] ? offset - box->reach[axis] : 0,
                   far = offset + box->reach[axis];
      nearest += near * near;
      farthest += far * far;
    }
  const double square = shape->radius * shape->radius;
  return nearest >= square ? FDTD_APART : farthest <= square ? FDTD_INSIDE : FDTD_CUT;
}

// The surface is taken for a plane, set back by its mean sag. A cube that is too large for that is divided.
static struct fdtd_cover cover_round(const struct fdtd_shape *shape, const struct fdtd_cuboid *cube,
                                     int depth) {
  const enum fdtd_overlap overlap = round_overlap(shape, cube);
  if (overlap != FDTD_CUT)
    return (struct fdtd_cover){overlap == FDTD_INSIDE};
  struct fdtd_cover cover = {.is_slanted = true};
  double square = shape->radius * shape->radius, distance = 0, side = 0;
  int axes[3], count = 0;
  for (int axis = 0; axis < 3; axis++) {
    const double offset = cube->center[axis] - shape->center[axis];
    if (is_round_along(shape, axis) && cube->reach[axis] == 0) {
      square -= offset * offset;
    } else if (is_round_along(shape, axis)) {
      cover.normal[axes[count++] = axis] = offset;
      distance += offset * offset;
      side = 2 * cube->reach[axis];
    }
  }
  distance = sqrt(distance);
  for (int i = 0; i < count; i++)
    cover.normal[axes[i]] = distance > negligible * side ? cover.normal[axes[i]] / distance : 0;
  const double radius = sqrt(square);
  if (radius < 2 * side && depth < 6) {
    for (int corner = 0; corner < 1 << count; corner++) {
      struct fdtd_cuboid part = *cube;
      for (int i = 0; i < count; i++) {
        part.reach[axes[i]] /= 2;
        part.center[axes[i]] += corner >> i & 1 ? side / 4 : -side / 4;
      }
      cover.fraction += cover_round(shape, &part, depth + 1).fraction / (1 << count);
    }
    return cover;
  }
  double widths[3], limit = (radius - distance - (count - 1) * side * side / (24 * radius)) / side;
  int wide = 0;
  for (int i = 0; i < count; i++)
    if (fabs(cover.normal[axes[i]]) > 1e-3) {
      widths[wide] = fabs(cover.normal[axes[i]]);
      limit += widths[wide++] / 2;
    }
  cover.fraction = below_plane(widths, wide, limit);
  return cover;
}

// Narrows `range` to where start + t step lies within `reach` of 0.
static void clip(double start, double step, double reach, double range[2]) {
  if (step == 0) {
    if (fabs(start) >= reach * (1 - negligible))
      range[1] = range[0];
    return;
  }
  const double one = (-reach - start) / step, other = (reach - start) / step;
  const double low = clamp(step > 0 ? one : other, range[0], range[1]);
  range[1] = clamp(step > 0 ? other : one, low, range[1]);
  range[0] = low;
}

// By Green's theorem, with each edge pressed into the rectangle. `is_cut` says whether one passes through it.
static struct fdtd_cover cover_polygon(const struct fdtd_shape *shape, const struct fdtd_cuboid *box,
                                       bool *is_cut) {
  const int u = (shape->axis + 1) % 3, v = (shape->axis + 2) % 3;
  const double least = 1e-6 * fmax(fmax(box->reach[0], box->reach[1]), box->reach[2]);
  const double a = fmax(box->reach[u], least), b = fmax(box->reach[v], least);
  const double x = box->center[u] - shape->center[u], y = box->center[v] - shape->center[v];
  struct fdtd_cover cover = {0};
  double area = 0;
  for (int64_t i = 0, before = shape->vertex_count - 1; i < shape->vertex_count; before = i++) {
    const double x0 = shape->vertices[before][0] - x, dx = shape->vertices[i][0] - shape->vertices[before][0];
    if ((x0 >= a && x0 + dx >= a) || (x0 <= -a && x0 + dx <= -a))
      continue;
    const double y0 = shape->vertices[before][1] - y, dy = shape->vertices[i][1] - shape->vertices[before][1];
    double across[2] = {0, 1};
    clip(x0, dx, a, across);
    double inside[2] = {across[0], across[1]};
    clip(y0, dy, b, inside);
    const double ends[4] = {across[0], inside[0], inside[1], across[1]};
    for (int piece = 0; piece < 3; piece++)
      area -=
          (ends[piece + 1] - ends[piece]) * dx * clamp(y0 + dy * (ends[piece] + ends[piece + 1]) / 2, -b, b);
    const double length = inside[1] - inside[0];
    if (length <= 0)
      continue;
    // The two sides of a thin feature must not cancel.
    const double normal[2] = {length * dy / (2 * b), -length * dx / (2 * a)};
    const double sign = normal[0] * cover.normal[u] + normal[1] * cover.normal[v] < 0 ? -1 : 1;
    cover.normal[u] += box->reach[u] > 0 ? sign * normal[0] : 0;
    cover.normal[v] += box->reach[v] > 0 ? sign * normal[1] : 0;
    cover.is_slanted |= dx != 0 && dy != 0;
    *is_cut = true;
  }
  cover.fraction = *is_cut ? clamp(fabs(area) / (4 * a * b), 0, 1) : fabs(area) > 2 * a * b;
  return cover;
}

enum fdtd_overlap fdtd_overlap_of(const struct fdtd_shape *shape, const struct fdtd_cuboid *box) {
  enum fdtd_overlap overlap = FDTD_INSIDE;
  for (int axis = 0; axis < 3; axis++) {
    const double offset = fabs(box->center[axis] - shape->center[axis]);
    if (offset - box->reach[axis] > shape->reach[axis])
      return FDTD_APART;
    if (is_straight_along(shape, axis) && offset + box->reach[axis] > shape->reach[axis])
      overlap = FDTD_CUT;
  }
  enum fdtd_overlap across = FDTD_INSIDE;
  if (shape->kind == FDTD_POLYGON) {
    bool is_cut = false;
    const double fraction = cover_polygon(shape, box, &is_cut).fraction;
    across = is_cut ? FDTD_CUT : fraction > 0 ? FDTD_INSIDE : FDTD_APART;
  } else if (shape->kind != FDTD_BOX) {
    across = round_overlap(shape, box);
  }
  return across < overlap ? across : overlap;
}

struct fdtd_cover fdtd_cover_of(const struct fdtd_shape *shape, const struct fdtd_cuboid *cube) {
  bool is_cut = false;
  struct fdtd_cover cover = shape->kind == FDTD_BOX       ? (struct fdtd_cover){1}
                            : shape->kind == FDTD_POLYGON ? cover_polygon(shape, cube, &is_cut)
                                                          : cover_round(shape, cube, 0);
  for (int axis = 0; axis < 3; axis++)
    if (is_straight_along(shape, axis)) {
      const struct fdtd_cover slab = cover_between_planes(shape, cube, axis);
      for (int other = 0; other < 3; other++)
        cover.normal[other] = cover.normal[other] * slab.fraction + slab.normal[other] * cover.fraction;
      cover.fraction *= slab.fraction;
    }
  if (cover.fraction < negligible || cover.fraction > 1 - negligible)
    return (struct fdtd_cover){round(cover.fraction)};
  return cover;
}
