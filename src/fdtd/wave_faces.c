#include "fdtd/wave_faces.h"

#include "fdtd/smoothing.h"

enum { TESTS_A_POINT = 100 }; // what smoothing may cost for each object

struct face {
  const struct fdtd_scene *scene;
  struct fdtd_source *source;
  int normal;
  double *effort;
};

// The nodes from `first` to `last`.
struct piece {
  int first[3], last[3];
};

static void find_position(const struct fdtd_grid *grid, const int node[3], double position[3]) {
  for (int axis = 0; axis < 3; axis++)
    position[axis] = fdtd_position(grid, axis, node[axis], false);
}

static fw_status check_point(const struct face *face, const struct fdtd_view *view, const int node[3]) {
  const struct fdtd_grid *grid = face->scene->grid;
  struct fdtd_source *source = face->source;
  double position[3];
  find_position(grid, node, position);
  for (int field = 0; field < 2; field++) {
    double *known = field == FDTD_E ? &source->eps : &source->mu;
    struct fdtd_local_medium local;
    fdtd_medium_at(face->scene, view, 3 * field + (face->normal + 1) % 3, position, &local);
    const bool is_lossy = local.share_count > 0 || local.inverse == 0;
    if (is_lossy || (*known > 0 && fabs(*known * local.inverse - 1) > 1e-9))
      return fw_refuse(
          "%s: %s %s near (%g, %g, %g); a plane wave must start in one medium, without poles or conductivity",
          source->entry->place, source->name,
          is_lossy ? "meets a conducting or dispersive material" : "crosses an interface",
          position[fdtd_own_axis(grid, 0)], position[fdtd_own_axis(grid, 1)],
          position[fdtd_own_axis(grid, 2)]);
    *known = *known > 0 ? *known : 1 / local.inverse;
  }
  return FW_OK;
}

static double tests_of(const struct fdtd_view *view) {
  double tests = 1;
  for (int64_t i = 0; i < view->count; i++)
    tests += (double)(1 + view->objects[i]->shape.vertex_count);
  return tests;
}

// Halves the piece until no surface is near it.
static fw_status check_piece(const struct face *face, const struct fdtd_view *wide, struct piece piece) {
  if (*face->effort <= 0 && face->source->eps > 0)
    return FW_OK;
  FW_LOCAL_ARENA(arena);
  double low[3], high[3];
  find_position(face->scene->grid, piece.first, low);
  find_position(face->scene->grid, piece.last, high);
  const struct fdtd_cuboid box = fdtd_surroundings(face->scene->grid, low, high);
  struct fdtd_view view = {FW_NEW(&arena, const struct fdtd_object *, wide->count)};
  fdtd_narrow_view(wide, &box, &view);
  *face->effort -= tests_of(wide);
  int longest = 0;
  for (int axis = 1; axis < 3; axis++)
    longest = high[axis] - low[axis] > high[longest] - low[longest] ? axis : longest;
  if (view.count == 0 || low[longest] == high[longest]) {
    *face->effort -= tests_of(&view) * (double)(TESTS_A_POINT + view.count);
    return check_point(face, &view, piece.first);
  }
  struct piece upper = piece;
  piece.last[longest] = (piece.first[longest] + piece.last[longest]) / 2;
  upper.first[longest] = piece.last[longest] + 1;
  FW_TRY(check_piece(face, &view, piece));
  return check_piece(face, &view, upper);
}

fw_status fdtd_check_wave_faces(const struct fdtd_scene *scene, struct fdtd_source *source, double *effort) {
  const struct fdtd_region *region = &source->region;
  for (int wall = 0; wall < 6; wall++) {
    const struct face face = {scene, source, wall / 2, effort};
    struct piece whole;
    for (int axis = 0; axis < 3; axis++) {
      whole.first[axis] = axis == face.normal && wall % 2 ? region->last[axis] : region->first[axis];
      whole.last[axis] = axis == face.normal ? whole.first[axis] : region->last[axis];
    }
    if (!region->is_open[face.normal][wall % 2])
      FW_TRY(check_piece(&face, &scene->all, whole));
  }
  return FW_OK;
}
