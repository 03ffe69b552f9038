#include "fdtd/slabs.h"

#include <math.h>

// What a cell adds to the time of a plain one, as measured: in a layer along z; for each pole; and for each
// cell of a segment that a curved surface cuts. Since these are rough, no plane counts for more than
// `most_cost` plain ones.
static const double layer_cost = 0.5, pole_cost = 2, cut_cost = 7, most_cost = 2;

enum { BANDS = 16 }; // of a sphere, whose planes cost less toward its ends

static void add_object(const struct fdtd_scene *scene, const struct fdtd_object *object, int segment,
                       double *rises) {
  const struct fdtd_grid *grid = scene->grid;
  const struct fdtd_shape *shape = &object->shape;
  double ends[3][2], shares[3];
  for (int axis = 0; axis < 3; axis++) {
    for (int side = 0; side < 2; side++) {
      const double end = shape->center[axis] + (side ? 1 : -1) * shape->reach[axis] - grid->corner[axis];
      ends[axis][side] = fmin(fmax(end / grid->h, 0), grid->cells[axis]);
    }
    shares[axis] = grid->is_flat[axis] ? 1 : (ends[axis][1] - ends[axis][0]) / grid->cells[axis];
  }
  const double filled = pole_cost * object->material->current_count * shares[0] * shares[1];
  const bool is_cut = scene->smoothing == FDTD_TENSOR && shape->kind != FDTD_BOX &&
                      !object->material->is_pec && object->material->current_count == 0;
  double rim = 0;
  for (int axis = 0; is_cut && axis < 2; axis++)
    rim += grid->is_flat[axis] ? 0 : cut_cost * segment * 2 * shares[!axis] / grid->cells[axis];
  for (int band = 0; band < BANDS; band++) {
    const double depth = (ends[2][1] - ends[2][0]) / BANDS, low = ends[2][0] + band * depth;
    const double height = grid->corner[2] + (low + depth / 2) * grid->h - shape->center[2];
    const double section = shape->kind == FDTD_SPHERE ? fmax(1 - pow(height / shape->radius, 2), 0) : 1;
    const double cost = filled * section + rim * (1 + sqrt(section)) / 2;
    rises[lround(low)] += cost;
    rises[lround(ends[2][0] + (band + 1) * depth)] -= cost;
  }
}

// The cost of the planes below each index.
static double *sum_costs(struct fw_arena *arena, const struct fdtd_scene *scene, int segment) {
  const struct fdtd_grid *grid = scene->grid;
  double *rises = FW_NEW(arena, double, grid->points[2] + 1),
         *sums = FW_NEW(arena, double, grid->points[2] + 1);
  for (int64_t i = 0; i < scene->all.count; i++)
    add_object(scene, scene->all.objects[i], segment, rises);
  double cost = 1;
  for (int z = 0; z < grid->points[2]; z++) {
    const double depth = fdtd_depth(grid, FDTD_PML, 2, z + 0.5) + fdtd_depth(grid, FDTD_ABSORBER, 2, z + 0.5);
    cost += rises[z];
    sums[z + 1] = sums[z] + fmin(cost + (depth > 0 ? layer_cost : 0), most_cost);
  }
  return sums;
}

// Of a slab from `first` on, with `later` more to come.
static int find_end(const double *sums, int first, int planes, int later) {
  const double goal = sums[first] + (sums[planes] - sums[first]) / (later + 1);
  int end = first + FDTD_FEWEST_PLANES;
  while (end < planes - later * FDTD_FEWEST_PLANES && sums[end] + sums[end + 1] < 2 * goal)
    end++;
  return end;
}

void fdtd_deal_planes(const struct fw_job *job, const struct fdtd_scene *scene, struct fdtd_grid *grid) {
  FW_LOCAL_ARENA(arena);
  const int planes = grid->points[2], ranks = (int)fw_max(fw_min(job->ranks, planes / FDTD_FEWEST_PLANES), 1);
  const double *sums = ranks > 1 ? sum_costs(&arena, scene, grid->layout.segment) : NULL;
  grid->rank = job->rank;
  grid->busy_ranks = ranks;
  grid->slab = (struct fw_slab){planes, 0};
  grid->most_planes = 0;
  for (int rank = 0, first = 0; rank < ranks; rank++) {
    const int later = ranks - 1 - rank;
    const int end = later ? find_end(sums, first, planes, later) : planes;
    if (rank == job->rank)
      grid->slab = (struct fw_slab){first, end - first};
    grid->most_planes = (int)fw_max(grid->most_planes, end - first);
    first = end;
  }
}
