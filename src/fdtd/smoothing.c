#include "fdtd/smoothing.h"

#include "fdtd/conductors.h"

#include <math.h>

// A mean of poles is right along a surface. Across one it would resonate where its eps passes through zero,
// so a component with more than this share of its square along the normal takes the material at its own
// point.
static const double most_across = 0.1;

// The full off-diagonal terms diverge from a ratio of eps of about 60. Limiting them costs accuracy below
// that.
static const double safe_contrast = 20;

// What shows of one object in a cube. The last layer is whatever fills the rest.
struct layer {
  const struct fdtd_material *material;
  struct fdtd_cover cover;
  struct fdtd_voxel_mean value; // of eps or mu
  double share;
};

struct mixture {
  struct layer layers[FDTD_MOST_SHARES];
  int count;
  double mean, inverse; // without perfect conductors
  double normal[3];     // a unit vector, or zero
  bool is_slanted, has_currents, has_conductor;
};

static double dot(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static struct fdtd_voxel_mean value_of(const struct fdtd_material *material, enum fdtd_field field) {
  const double value = field == FDTD_E ? material->eps : material->mu;
  return (struct fdtd_voxel_mean){value, 1 / value};
}

// Parallel faces are stacked exactly, so that layers may touch or lie flush; others are taken as independent.
static double visible_share(const struct fdtd_cover *cover, const struct fdtd_cover *above, double rest) {
  if (!above)
    return cover->fraction;
  const double scale = sqrt(dot(cover->normal, cover->normal) * dot(above->normal, above->normal));
  const double cosine = scale > 0 ? dot(cover->normal, above->normal) / scale : 0;
  if (cosine < -0.99)
    return fmin(cover->fraction, rest);
  return cosine > 0.99 ? fmin(fmax(cover->fraction - above->fraction, 0), rest) : cover->fraction * rest;
}

static void stack_layers(const struct fdtd_view *view, const struct fdtd_cuboid *cube, enum fdtd_field field,
                         struct mixture *mixture) {
  double rest = 1;
  mixture->count = 0;
  for (int64_t i = 0; i < view->count && mixture->count < FDTD_MOST_SHARES - 1; i++) {
    const struct fdtd_object *object = view->objects[i];
    const struct fdtd_cover cover = fdtd_cover_of(&object->shape, cube);
    const double share =
        visible_share(&cover, mixture->count ? &mixture->layers[mixture->count - 1].cover : NULL, rest);
    if (share < 1e-10)
      continue;
    mixture->layers[mixture->count++] =
        (struct layer){object->material, cover,
                       object->voxels ? fdtd_mean_of_voxels(&object->voxels[field], &object->shape, cube)
                                      : value_of(object->material, field),
                       share};
    rest -= share;
    if (rest < 1e-10)
      return;
  }
  mixture->layers[mixture->count++] = (struct layer){view->base, {1}, value_of(view->base, field), rest};
}

static void add_aligned(double sum[3], const double vector[3], double weight) {
  const double sign = dot(sum, vector) < 0 ? -1 : 1;
  for (int axis = 0; axis < 3; axis++)
    sum[axis] += sign * weight * vector[axis];
}

// Each surface counts toward the normal by its contrast with what shows beneath it.
static void mix(const struct fdtd_view *view, const struct fdtd_cuboid *cube, enum fdtd_field field,
                struct mixture *mixture) {
  stack_layers(view, cube, field, mixture);
  double beneath = 0, mean = 0, inverse = 0, looks = 0, normal[3] = {0};
  mixture->is_slanted = mixture->has_currents = mixture->has_conductor = false;
  for (const struct layer *layer = mixture->layers + mixture->count; layer-- > mixture->layers;) {
    mixture->has_conductor |= layer->material->is_pec;
    if (layer->material->is_pec)
      continue;
    const bool has_currents = field == FDTD_E && layer->material->current_count > 0;
    const double look = layer->value.mean + (has_currents ? 100.0 * (layer->material->first_current + 1) : 0);
    const double contrast = beneath > 0 ? fabs(look - looks / beneath) : 0;
    add_aligned(normal, layer->cover.normal, contrast);
    add_aligned(normal, layer->value.slope, layer->share);
    mixture->is_slanted |= layer->cover.is_slanted && contrast > 1e-9;
    mixture->has_currents |= has_currents;
    beneath += layer->share;
    looks += layer->share * look;
    mean += layer->share * layer->value.mean;
    inverse += layer->share * layer->value.inverse;
  }
  mixture->mean = beneath > 0 ? mean / beneath : 1;
  mixture->inverse = beneath > 0 ? inverse / beneath : 1;
  const double length = sqrt(dot(normal, normal));
  for (int axis = 0; axis < 3; axis++)
    mixture->normal[axis] = length > 1e-9 ? normal[axis] / length : 0;
  for (int i = 0; beneath > 0 && i < mixture->count; i++)
    mixture->layers[i].share /= beneath;
}

static bool may_hold(const struct fdtd_view *view, bool (*test)(const struct fdtd_material *)) {
  for (int64_t i = 0; i < view->count; i++)
    if (test(view->objects[i]->material))
      return true;
  return test(view->base);
}

static bool is_conductor(const struct fdtd_material *material) {
  return material->is_pec;
}

static bool is_no_dielectric(const struct fdtd_material *material) {
  return material->is_pec || material->current_count > 0;
}

static void add_shares(const struct mixture *mixture, struct fdtd_local_medium *medium) {
  for (const struct layer *layer = mixture->layers; layer < mixture->layers + mixture->count; layer++)
    if (layer->material->current_count > 0) {
      medium->shares[medium->share_count].material = layer->material;
      medium->shares[medium->share_count++].weight = layer->share;
    }
}

void fdtd_medium_at(const struct fdtd_scene *scene, const struct fdtd_view *view, int component,
                    const double position[3], struct fdtd_local_medium *medium) {
  const enum fdtd_field field = component / 3;
  medium->inverse = medium->share_count = 0;
  if (field == FDTD_E && may_hold(view, is_conductor) && fdtd_is_in_conductor(scene->grid, view, position))
    return;
  const struct fdtd_cuboid cube = fdtd_cube_at(scene->grid, position, 1),
                           speck = fdtd_cube_at(scene->grid, position, 1e-5);
  struct mixture mixture;
  mix(view, scene->smoothing == FDTD_STAIRCASE ? &speck : &cube, field, &mixture);
  const double across = pow(mixture.normal[component % 3], 2);
  if (!mixture.has_currents) {
    medium->inverse = across * mixture.inverse + (1 - across) / mixture.mean;
    return;
  }
  if (across > most_across)
    mix(view, &speck, field, &mixture);
  medium->inverse = 1 / mixture.mean;
  add_shares(&mixture, medium);
}

void fdtd_medium_at_index(const struct fdtd_scene *scene, const struct fdtd_view *view, int component,
                          const int index[3], struct fdtd_local_medium *medium) {
  double position[3];
  for (int axis = 0; axis < 3; axis++)
    position[axis] = fdtd_position(scene->grid, axis, index[axis], fdtd_is_half(component, axis));
  fdtd_medium_at(scene, view, component, position, medium);
}

double complex fdtd_medium_response(const struct fdtd_local_medium *medium, double frequency) {
  double complex value = medium->inverse > 0 ? 1 / medium->inverse : 0;
  for (int i = 0; i < medium->share_count; i++)
    value += medium->shares[i].weight * fdtd_susceptibility(medium->shares[i].material, frequency);
  return value;
}

static double contrast_of(const struct mixture *mixture) {
  double least = HUGE_VAL, most = 0;
  for (const struct layer *layer = mixture->layers; layer < mixture->layers + mixture->count; layer++) {
    least = fmin(least, layer->value.mean);
    most = fmax(most, layer->value.mean);
  }
  return most / least;
}

// The whole operator is positive, and so stable, if the node's terms make a positive matrix with the diagonal
// terms of any three of its edges.
static void keep_positive(const struct fdtd_scene *scene, const struct fdtd_view *view,
                          const double position[3], double terms[3]) {
  double least[3] = {HUGE_VAL, HUGE_VAL, HUGE_VAL}, squares = 0;
  for (int edge = 0; edge < 6; edge++) {
    double middle[3] = {position[0], position[1], position[2]};
    middle[edge / 2] += scene->grid->is_flat[edge / 2] ? 0 : (edge % 2 - 0.5) * scene->grid->h;
    struct fdtd_local_medium local;
    fdtd_medium_at(scene, view, edge / 2, middle, &local);
    least[edge / 2] = fmin(least[edge / 2], local.inverse);
  }
  for (int pair = 0; pair < 3; pair++)
    squares += terms[pair] * terms[pair] / (least[(pair + 1) % 3] * least[(pair + 2) % 3]);
  const double bound = sqrt(4 * squares / 3); // on the eigenvalues of the terms, scaled to a unit diagonal
  for (int pair = 0; bound > 1 && pair < 3; pair++)
    terms[pair] /= bound;
}

void fdtd_off_diagonal_at(const struct fdtd_scene *scene, const struct fdtd_view *view,
                          const double position[3], double terms[3]) {
  terms[0] = terms[1] = terms[2] = 0;
  struct mixture mixture, around;
  const struct fdtd_cuboid cube = fdtd_cube_at(scene->grid, position, 1),
                           edges = fdtd_cube_at(scene->grid, position, 2.01);
  mix(view, &cube, FDTD_E, &mixture);
  if (!mixture.is_slanted)
    return;
  if (may_hold(view, is_no_dielectric)) {
    mix(view, &edges, FDTD_E, &around);
    if (around.has_currents || around.has_conductor || fdtd_is_in_conductor(scene->grid, view, position))
      return;
  }
  for (int pair = 0; pair < 3; pair++)
    terms[pair] = mixture.normal[(pair + 1) % 3] * mixture.normal[(pair + 2) % 3] *
                  (mixture.inverse - 1 / mixture.mean);
  if (contrast_of(&mixture) > safe_contrast)
    keep_positive(scene, view, position, terms);
}
