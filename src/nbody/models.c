#include "nbody/models.h"

#include "nbody/king.h"
#include "nbody/marsaglia.h"
#include "nbody/quantiles.h"

double nbody_model_radius(const struct nbody_model *model) {
  if (model->half_mass_radius > 0)
    return model->half_mass_radius;
  return model->shape < NBODY_BALL ? 0.77 : 0.45 * model->extent;
}

static void point_anywhere(struct nbody_random *random, double length, double vector[3]) {
  const double cosine = 2 * nbody_uniform(random) - 1, angle = 2 * M_PI * nbody_uniform(random);
  const double across = length * sqrt(1 - cosine * cosine);
  vector[0] = across * cos(angle);
  vector[1] = across * sin(angle);
  vector[2] = length * cosine;
}

static void fill_cube(struct nbody_random *random, double side, double vector[3]) {
  for (int axis = 0; axis < 3; axis++)
    vector[axis] = (nbody_uniform(random) - 0.5) * side;
}

static void draw_plummer(struct nbody_random *random, struct nbody_body *body) {
  const double radius = 1 / sqrt(pow(0.999 * nbody_uniform(random), -2.0 / 3) - 1);
  point_anywhere(random, radius, body->position);
  double share = 0; // of the escape speed
  do
    share = nbody_uniform(random);
  while (0.1 * nbody_uniform(random) >= share * share * pow(1 - share * share, 3.5));
  point_anywhere(random, share * M_SQRT2 * pow(1 + radius * radius, -0.25), body->velocity);
}

static void draw_king(struct nbody_random *random, const struct nbody_king *king, struct nbody_body *body) {
  const struct nbody_king_shell shell = nbody_king_shell_at(king, nbody_uniform(random));
  point_anywhere(random, shell.radius, body->position);
  const double ceiling = expm1(shell.depth) * fmin(shell.depth / 2, 2 / M_E); // of the speeds' density
  double speed = 0;
  do
    speed = sqrt(2 * shell.depth) * nbody_uniform(random);
  while (ceiling * nbody_uniform(random) > speed * speed * expm1(shell.depth - speed * speed / 2));
  point_anywhere(random, speed, body->velocity);
}

static void draw_uniform(struct nbody_random *random, const struct nbody_model *model,
                         struct nbody_body *body) {
  do
    fill_cube(random, model->extent, body->position);
  while (model->shape == NBODY_BALL && sqrt(nbody_dot(body->position, body->position)) > model->extent / 2);
}

// A random direction in the plane normal to the line from the center.
static void point_across(struct nbody_random *random, const double center[3], double speed,
                         struct nbody_body *body) {
  const double *p = body->position, d[3] = {p[0] - center[0], p[1] - center[1], p[2] - center[2]};
  const double polar = atan2(hypot(d[0], d[1]), d[2]), azimuth = atan2(d[1], d[0]);
  const double angle = 2 * M_PI * nbody_uniform(random), south = speed * cos(angle),
               east = speed * sin(angle);
  body->velocity[0] = south * cos(polar) * cos(azimuth) - east * sin(azimuth);
  body->velocity[1] = south * cos(polar) * sin(azimuth) + east * cos(azimuth);
  body->velocity[2] = -south * sin(polar);
}

struct draft {
  const struct nbody_model *model;
  struct nbody_body *bodies;
  struct nbody_random random;
};

static void scale_positions(const struct draft *draft, const double origin[3], double factor) {
  for (int64_t i = 0; i < draft->model->count; i++)
    for (int axis = 0; axis < 3; axis++)
      draft->bodies[i].position[axis] = (draft->bodies[i].position[axis] - origin[axis]) * factor;
}

static void scale_to_half_mass_radius(struct fw_arena *scratch, const struct draft *draft) {
  const int64_t count = draft->model->count;
  const struct nbody_body center = nbody_center_of(draft->bodies, count);
  struct nbody_weighted *radii = FW_NEW(scratch, struct nbody_weighted, count);
  for (int64_t i = 0; i < count; i++)
    radii[i] = (struct nbody_weighted){nbody_distance(draft->bodies[i].position, center.position), 1};
  if (count > 1)
    scale_positions(draft, (double[3]){0}, draft->model->half_mass_radius / nbody_median(radii, count));
}

// Removes the mean velocity, and scales the rest.
static void set_virial_ratio(const struct draft *draft, double potential_energy) {
  const int64_t count = draft->model->count;
  const struct nbody_body center = nbody_center_of(draft->bodies, count);
  long double kinetic = 0;
  for (struct nbody_body *body = draft->bodies; body < draft->bodies + count; body++) {
    for (int axis = 0; axis < 3; axis++)
      body->velocity[axis] -= center.velocity[axis];
    kinetic += body->mass * nbody_dot(body->velocity, body->velocity) / 2;
  }
  const double factor =
      count > 1 ? sqrt(draft->model->virial_ratio * -potential_energy / (double)kinetic) : 0;
  for (struct nbody_body *body = draft->bodies; body < draft->bodies + count; body++)
    for (int axis = 0; axis < 3; axis++)
      body->velocity[axis] *= factor;
}

static fw_status find_potential(struct nbody_system *system, const struct draft *draft, struct nbody_law law,
                                double *energy) {
  FW_TRY(nbody_set_bodies(system, draft->bodies));
  FW_TRY(nbody_survey(system, NBODY_POTENTIAL, law));
  long double sum = 0;
  for (int64_t i = 0; i < draft->model->count; i++)
    sum += draft->bodies[i].mass * nbody_potential_of(system, i) / 2;
  *energy = (double)sum;
  return FW_OK;
}

// These models are equilibria of Newton's law, so that scales them, and they are the same under any.
static fw_status settle_cluster(struct nbody_system *system, const struct draft *draft) {
  const struct nbody_model *model = draft->model;
  scale_positions(draft, nbody_center_of(draft->bodies, model->count).position, 1);
  double energy = 0;
  FW_TRY(find_potential(system, draft, (struct nbody_law){0}, &energy));
  if (model->half_mass_radius == 0 && model->count > 1) {
    const double wanted = -system->settings.units.G * model->mass * model->mass / 2;
    scale_positions(draft, (double[3]){0}, energy / wanted);
    energy = wanted;
  }
  set_virial_ratio(draft, energy);
  return FW_OK;
}

static fw_status stir_uniform(struct nbody_system *system, struct draft *draft) {
  const struct nbody_model *model = draft->model;
  if (model->has_random_velocities) {
    for (int64_t i = 0; i < model->count; i++)
      fill_cube(&draft->random, model->speed, draft->bodies[i].velocity);
    return FW_OK;
  }
  double energy = 0;
  FW_TRY(find_potential(system, draft, system->device.law, &energy));
  const struct nbody_body center = nbody_center_of(draft->bodies, model->count);
  for (int64_t i = 0; i < model->count; i++)
    point_across(&draft->random, center.position, sqrt(-nbody_potential_of(system, i) / 2),
                 &draft->bodies[i]);
  set_virial_ratio(draft, energy);
  return FW_OK;
}

fw_status nbody_draw_model(struct nbody_system *system) {
  FW_LOCAL_ARENA(scratch);
  const struct nbody_model *model = &system->settings.model;
  struct draft draft = {model, FW_NEW(&scratch, struct nbody_body, model->count),
                        nbody_seed_random(model->generator, model->seed)};
  const struct nbody_king king =
      model->shape == NBODY_KING ? nbody_solve_king(&scratch, model->w0) : (struct nbody_king){0};
  for (struct nbody_body *body = draft.bodies; body < draft.bodies + model->count; body++) {
    body->mass = model->mass / (double)model->count;
    if (model->shape == NBODY_PLUMMER)
      draw_plummer(&draft.random, body);
    else if (model->shape == NBODY_KING)
      draw_king(&draft.random, &king, body);
    else
      draw_uniform(&draft.random, model, body);
  }
  if (model->half_mass_radius > 0)
    scale_to_half_mass_radius(&scratch, &draft);
  FW_TRY(model->shape < NBODY_BALL ? settle_cluster(system, &draft) : stir_uniform(system, &draft));
  return nbody_set_bodies(system, draft.bodies);
}
