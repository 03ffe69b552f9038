#include "fdtd/scene.h"

#include "core/log.h"
#include "fdtd/kernels.h"
#include "fdtd/parameters.h"

#include <math.h>

enum { ARRAY = FDTD_POLYGON + 1 };

// An object that is smaller than the cell has 27 images at most. All larger ones share the spare images.
enum { USUAL_IMAGES = 27, SPARE_IMAGES = 10000 };

static fw_status read_polygon(struct fw_arena *arena, const struct fdtd_grid *grid,
                              const struct fw_node *entry, struct fdtd_shape *shape) {
  const struct fw_node *list = fw_find(entry, "vertices");
  double(*vertices)[2] = fw_allocate(arena, (size_t)list->count, sizeof *vertices);
  shape->axis = fdtd_own_axis(grid, 2);
  shape->vertices = (const double(*)[2])vertices;
  shape->vertex_count = list->count;
  double area = 0;
  for (int64_t i = 0, before = list->count - 1; i < list->count; before = i++)
    area += (fw_number(list->items[before], "0") - fw_number(list->items[i], "0")) *
            (fw_number(list->items[before], "1") + fw_number(list->items[i], "1"));
  for (int k = 0; k < 2; k++) {
    double low = HUGE_VAL, high = -HUGE_VAL;
    for (int64_t i = 0; i < list->count; i++) {
      low = fmin(low, list->items[i]->items[k]->number);
      high = fmax(high, list->items[i]->items[k]->number);
    }
    shape->center[fdtd_own_axis(grid, k)] = (low + high) / 2;
    shape->reach[fdtd_own_axis(grid, k)] = (high - low) / 2;
    for (int64_t i = 0; i < list->count; i++)
      vertices[area < 0 ? list->count - 1 - i : i][k] = list->items[i]->items[k]->number - (low + high) / 2;
  }
  // A half-endless one ends well beyond the cell.
  const double far = 2 * grid->cells[shape->axis] * grid->h;
  const bool has_ends = fw_find(entry, "z");
  const double bottom = has_ends ? fw_number(entry, "z.0") : -far,
               top = has_ends ? fw_number(entry, "z.1") : far;
  if (bottom > top)
    return fw_refuse("%s: z runs from %g down to %g; give the bottom first", fw_place(entry, "z"), bottom,
                     top);
  shape->center[shape->axis] = (fmax(bottom, -far) + fmin(top, far)) / 2;
  shape->reach[shape->axis] = (fmin(top, far) - fmax(bottom, -far)) / 2;
  return FW_OK;
}

static fw_status read_array(struct fw_job *job, const struct fdtd_grid *grid, const struct fw_node *entry,
                            struct fdtd_object *object) {
  if (!fw_find(entry, "eps") && !fw_find(entry, "mu"))
    return fw_refuse("%s: an array needs eps, mu or both: the names of datasets in its file", entry->place);
  struct fdtd_voxels *voxels = FW_NEW(job->arena, struct fdtd_voxels, 2);
  for (int field = 0; field < 2; field++) {
    FW_TRY(fdtd_read_voxels(job, grid, entry, field == FDTD_E ? "eps" : "mu", &voxels[field]));
    for (int axis = 0; axis < 3; axis++)
      if (voxels[field].count[axis] > 1 && isinf(object->shape.reach[axis]))
        return fw_refuse("%s: the array has %ld voxels along %c, so its size there must be finite",
                         fw_place(entry, "size"), voxels[field].count[axis], fdtd_axis_name(grid, axis));
  }
  struct fdtd_material *least = FW_NEW(job->arena, struct fdtd_material, 1);
  *least = (struct fdtd_material){"the array", entry->place, voxels[FDTD_E].least, voxels[FDTD_H].least};
  object->voxels = voxels;
  object->material = least;
  return FW_OK;
}

static fw_status read_object(struct fw_job *job, struct fdtd_scene *scene, struct fw_node *entry,
                             struct fdtd_object *object) {
  static const char *const keys[][3] = {{"a sphere", "material radius", "center"},
                                        {"a box", "material size", "center"},
                                        {"a cylinder", "material radius", "center axis height"},
                                        {"a polygon", "material vertices", "z"},
                                        {"an array", "file size", "center eps mu"}};
  const struct fdtd_grid *grid = scene->grid;
  const int kind = fw_word(entry, "shape");
  FW_TRY(fdtd_expect_keys(entry, keys[kind][0], keys[kind][1], keys[kind][2]));
  struct fdtd_shape *shape = &object->shape;
  *object = (struct fdtd_object){{kind == ARRAY ? FDTD_BOX : kind, .radius = fw_number(entry, "radius")}};
  fdtd_read_vector(grid, entry, "center", shape->center);
  fdtd_read_vector(grid, entry, "size", shape->reach);
  for (int axis = 0; axis < 3; axis++)
    shape->reach[axis] = shape->reach[axis] / 2 + shape->radius;
  if (kind == FDTD_CYLINDER) {
    shape->axis = fdtd_own_axis(grid, fw_find(entry, "axis") ? fw_word(entry, "axis") : 2);
    shape->reach[shape->axis] = fw_find(entry, "height") ? fw_number(entry, "height") / 2 : HUGE_VAL;
  }
  if (kind == FDTD_POLYGON)
    FW_TRY(read_polygon(job->arena, grid, entry, shape));
  return kind == ARRAY ? read_array(job, grid, entry, object)
                       : fdtd_find_material(&scene->materials, entry, "material", &object->material);
}

// The shifts, in periods, that bring an object near the cell. One that is straight for a period is endless.
static void find_shifts(const struct fdtd_grid *grid, struct fdtd_object *object, int axis,
                        double shifts[2]) {
  struct fdtd_shape *shape = &object->shape;
  const double period = grid->cells[axis] * grid->h;
  shifts[0] = shifts[1] = 0;
  if (!fdtd_is_periodic(grid, axis) || grid->is_flat[axis])
    return;
  const bool varies =
      object->voxels && (object->voxels[0].count[axis] > 1 || object->voxels[1].count[axis] > 1);
  const bool is_straight =
      shape->kind == FDTD_BOX ? !varies : shape->kind != FDTD_SPHERE && axis == shape->axis;
  if (is_straight && 2 * shape->reach[axis] >= period * (1 - 1e-12)) {
    shape->reach[axis] = HUGE_VAL;
    return;
  }
  const double room = period / 2 + 2 * grid->h + shape->reach[axis];
  shifts[0] = ceil((-room - shape->center[axis]) / period);
  shifts[1] = floor((room - shape->center[axis]) / period);
}

static fw_status add_images(struct fw_arena *arena, const struct fdtd_grid *grid, const struct fw_node *entry,
                            struct fdtd_object object, int64_t most, struct fdtd_object **objects,
                            int64_t *count) {
  double shifts[3][2], images = 1;
  for (int axis = 0; axis < 3; axis++) {
    find_shifts(grid, &object, axis, shifts[axis]);
    images *= shifts[axis][1] - shifts[axis][0] + 1;
  }
  if (images > (double)(most - *count))
    return fw_refuse("%s: this object wraps across the periodic walls %.3g times, and only %ld more are "
                     "allowed; make it smaller",
                     entry->place, images, most - *count);
  // An object stands above its own images.
  for (int is_original = 0; is_original < 2; is_original++)
    for (int image = 0; image < images; image++) {
      struct fdtd_object shifted = object;
      bool is_shifted = false;
      for (int axis = 0, rest = image; axis < 3; axis++) {
        const int choices = (int)(shifts[axis][1] - shifts[axis][0] + 1);
        const double shift = shifts[axis][0] + rest % choices;
        shifted.shape.center[axis] += shift * grid->cells[axis] * grid->h;
        is_shifted |= shift != 0;
        rest /= choices;
      }
      if (is_shifted != is_original)
        *FW_APPEND(arena, *objects, *count) = shifted;
    }
  return FW_OK;
}

struct fdtd_cuboid fdtd_whole_cell(const struct fdtd_grid *grid) {
  const double *corner = grid->corner;
  return (struct fdtd_cuboid){{0}, {-corner[0], -corner[1], -corner[2]}};
}

static bool is_sheet(const struct fdtd_grid *grid, const struct fdtd_shape *shape) {
  for (int axis = 0; axis < 3; axis++)
    if (shape->reach[axis] == 0 && !grid->is_flat[axis])
      return true;
  return false;
}

// Without thickness, an object can only be a conducting sheet or a hole in one.
static bool has_effect(const struct fdtd_grid *grid, const struct fdtd_object *object, bool has_sheet) {
  const struct fdtd_cuboid cell = fdtd_whole_cell(grid);
  return (has_sheet || !is_sheet(grid, &object->shape)) &&
         fdtd_overlap_of(&object->shape, &cell) != FDTD_APART;
}

static fw_status check_materials(struct fdtd_scene *scene) {
  const struct fdtd_view *all = &scene->all;
  double least_mu = HUGE_VAL;
  for (int64_t i = 0; i <= all->count; i++) {
    const struct fdtd_material *material = i < all->count ? all->objects[i]->material : all->base;
    const struct fdtd_voxels *voxels = i < all->count ? all->objects[i]->voxels : NULL;
    const double most_mu = voxels ? voxels[FDTD_H].most : material->mu;
    least_mu = fmin(least_mu, material->mu);
    scene->is_uniform[FDTD_E] &= material->eps == all->base->eps && material->is_pec == all->base->is_pec &&
                                 material->conductivity == all->base->conductivity &&
                                 !(voxels && voxels[FDTD_E].values);
    scene->is_uniform[FDTD_H] &= material->mu == all->base->mu && most_mu == all->base->mu;
    scene->is_magnetic |= material->mu != 1 || most_mu != 1;
    scene->highest_index =
        fmax(scene->highest_index, sqrt((voxels ? voxels[FDTD_E].most : material->eps) * most_mu));
  }
  // The one that needs the shortest step is named, so that the advice holds for all.
  const struct fdtd_material *worst = all->base;
  double least_share = fdtd_stable_share(scene->grid, worst, least_mu);
  for (int64_t i = 0; i < all->count; i++) {
    const struct fdtd_material *material = all->objects[i]->material;
    const bool is_new = i == 0 || material != all->objects[i - 1]->material;
    const double share = is_new ? fdtd_stable_share(scene->grid, material, least_mu) : 1;
    worst = share < least_share ? material : worst;
    least_share = fmin(share, least_share);
  }
  return fdtd_check_stability(scene->grid, worst, least_mu);
}

fw_status fdtd_read_scene(struct fw_job *job, const struct fdtd_grid *grid, struct fdtd_scene *scene) {
  const struct fw_node *given = job->parameters, *geometry = fw_find(given, "geometry");
  *scene = (struct fdtd_scene){grid, .smoothing = fw_word(given, "smoothing"), .is_uniform = {true, true}};
  fdtd_read_materials(job->arena, given, &scene->materials);
  FW_TRY(fdtd_find_material(&scene->materials, given, "background", &scene->all.base));
  struct fdtd_object *objects = NULL;
  int64_t count = 0, unseen = 0;
  bool has_sheet = false;
  for (int64_t i = 0; geometry && i < geometry->count; i++) {
    struct fdtd_object object;
    const int64_t first = count;
    FW_TRY(read_object(job, scene, geometry->items[i], &object));
    FW_TRY(add_images(job->arena, grid, geometry->items[i], object, SPARE_IMAGES + (i + 1) * USUAL_IMAGES,
                      &objects, &count));
    has_sheet |= object.material->is_pec && is_sheet(grid, &object.shape);
    bool is_seen = false;
    for (int64_t image = first; image < count; image++)
      is_seen |= has_effect(grid, &objects[image], has_sheet);
    if (!is_seen && unseen++ == 0)
      fw_warn("%s: geometry.%ld has no effect: it has no volume inside the cell", geometry->items[i]->place,
              i);
  }
  scene->all.objects = FW_NEW(job->arena, const struct fdtd_object *, count);
  while (count > 0)
    scene->all.objects[scene->all.count++] = &objects[--count];
  return check_materials(scene);
}

struct fdtd_view fdtd_empty_view(struct fw_arena *arena, const struct fdtd_scene *scene) {
  return (struct fdtd_view){FW_NEW(arena, const struct fdtd_object *, scene->all.count), 0, scene->all.base};
}

void fdtd_narrow_view(const struct fdtd_view *wide, const struct fdtd_cuboid *box, struct fdtd_view *narrow) {
  narrow->count = 0;
  narrow->base = wide->base;
  for (int64_t i = 0; i < wide->count; i++) {
    const struct fdtd_object *object = wide->objects[i];
    const enum fdtd_overlap overlap = fdtd_overlap_of(&object->shape, box);
    if (overlap == FDTD_INSIDE && !object->voxels) {
      narrow->base = object->material;
      return;
    }
    if (overlap != FDTD_APART)
      narrow->objects[narrow->count++] = object;
  }
}

struct fdtd_cuboid fdtd_cube_at(const struct fdtd_grid *grid, const double position[3], double side) {
  struct fdtd_cuboid cube;
  for (int axis = 0; axis < 3; axis++) {
    cube.center[axis] = position[axis];
    cube.reach[axis] = grid->is_flat[axis] ? 0 : side * grid->h / 2;
  }
  return cube;
}

struct fdtd_cuboid fdtd_surroundings(const struct fdtd_grid *grid, const double low[3],
                                     const double high[3]) {
  struct fdtd_cuboid box = {0};
  for (int axis = 0; axis < 3; axis++)
    if (!grid->is_flat[axis]) {
      box.center[axis] = (low[axis] + high[axis]) / 2;
      box.reach[axis] = (high[axis] - low[axis]) / 2 + 1.01 * grid->h;
    }
  return box;
}

// The cells of a shape's bounding box that lie in the grid, and those on the faces of that box.
static void count_cells(const struct fdtd_grid *grid, const struct fdtd_shape *shape, double *volume,
                        double *faces) {
  double sides[3];
  *volume = 1;
  *faces = 0;
  for (int axis = 0; axis < 3; axis++) {
    const double end = -grid->corner[axis], low = fmax(shape->center[axis] - shape->reach[axis], -end);
    const double high = fmin(shape->center[axis] + shape->reach[axis], end);
    sides[axis] = fmin(fmax((high - low) / grid->h + 2, 0), grid->cells[axis]);
    *volume *= sides[axis];
  }
  for (int axis = 0; axis < 3; axis++)
    if (sides[axis] > 0 && sides[axis] < grid->cells[axis])
      *faces += 2 * *volume / sides[axis];
}

// Of the poles and conduction currents in one cell.
static double current_bytes(const struct fdtd_grid *grid, const struct fdtd_material *material) {
  double bytes = 0;
  for (int i = 0; i < material->current_count; i++)
    bytes += (double)sizeof(struct fdtd_current) / grid->layout.segment +
             3.0 * fdtd_variable_count(material, i) * grid->layout.parts * (double)grid->real_bytes;
  return bytes;
}

void fdtd_estimate_scene(const struct fdtd_scene *scene, double *coefficient_bytes, double *pole_bytes) {
  const struct fdtd_grid *grid = scene->grid;
  const double cells = fdtd_cell_count(grid);
  double varied = 0, most_bytes = 0, bytes = cells * current_bytes(grid, scene->all.base),
         pole_cells = bytes > 0 ? cells : 0;
  for (int64_t i = 0; i < scene->all.count; i++) {
    const struct fdtd_object *object = scene->all.objects[i];
    double volume = 0, faces = 0;
    count_cells(grid, &object->shape, &volume, &faces);
    varied += object->voxels ? volume : object->shape.kind == FDTD_BOX ? 0 : 2 * grid->layout.segment * faces;
    pole_cells += object->material->current_count > 0 ? volume : 0;
    bytes += volume * current_bytes(grid, object->material);
  }
  for (int64_t m = 0; m < scene->materials.count; m++)
    most_bytes += cells * current_bytes(grid, &scene->materials.list[m]);
  const double vector_bytes = 3 * (double)grid->real_bytes,
               listed_bytes = 2 * sizeof(struct fdtd_special) + sizeof(struct fdtd_segment);
  *coefficient_bytes = fmin(varied, 2 * cells) * vector_bytes * (1 + scene->is_magnetic + (pole_cells > 0));
  *pole_bytes = fmin(bytes, most_bytes) + fmin(pole_cells, cells) * (vector_bytes * grid->layout.parts +
                                                                     listed_bytes / grid->layout.segment);
}
