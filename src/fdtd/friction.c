#include "fdtd/friction.h"

#include "core/log.h"

#include <math.h>

static bool faces_along(const struct fdtd_grid *grid, const struct fdtd_object *object, int axis) {
  const struct fdtd_shape *shape = &object->shape;
  const bool is_straight =
      shape->kind == FDTD_BOX ? !object->voxels : shape->kind != FDTD_SPHERE && axis == shape->axis;
  return !grid->is_flat[axis] &&
         !(is_straight && shape->reach[axis] - fabs(shape->center[axis]) >= -grid->corner[axis]);
}

// The axes across a layer that some surface in it faces along, where it holds poles.
static unsigned find_normals(const struct fdtd_scene *scene, int axis, int side) {
  FW_LOCAL_ARENA(arena);
  const struct fdtd_grid *grid = scene->grid;
  struct fdtd_cuboid layer = fdtd_whole_cell(grid);
  layer.reach[axis] = grid->thickness * grid->h / 2;
  layer.center[axis] = (side ? -1 : 1) * (grid->corner[axis] + layer.reach[axis]);
  struct fdtd_view view = fdtd_empty_view(&arena, scene);
  fdtd_narrow_view(&scene->all, &layer, &view);
  bool has_poles = view.base->pole_count > 0;
  unsigned normals = 0;
  for (int64_t i = 0; i < view.count; i++) {
    has_poles |= view.objects[i]->material->pole_count > 0;
    for (int other = 0; other < 3; other++)
      normals |= (unsigned)(other != axis && faces_along(grid, view.objects[i], other)) << other;
  }
  return has_poles ? normals : 0;
}

void fdtd_choose_friction(const struct fw_job *job, struct fdtd_scene *scene) {
  const struct fdtd_grid *grid = scene->grid;
  const char *places = "";
  for (int wall = 0; wall < 6 && fw_flag(job->parameters, "pml_damps_poles"); wall++) {
    const int axis = fdtd_own_axis(grid, wall / 2), side = wall % 2;
    scene->damped[axis][side] = grid->walls[axis][side] == FDTD_PML ? find_normals(scene, axis, side) : 0;
    for (int c = 0; c < 3; c++)
      if (scene->damped[axis][side] >> fdtd_own_axis(grid, c) & 1)
        places = fw_format(job->arena, "%s, e%c at %c%c", places, "xyz"[c], "-+"[side], "xyz"[wall / 2]);
  }
  if (*places)
    fw_say("a dispersive material has a surface in the PML, which damps its poles to stay stable:%s",
           places + 1);
}
