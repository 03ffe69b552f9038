#include "fdtd/materials.h"

#include <math.h>
#include <string.h>

static void read_poles(struct fw_arena *arena, const struct fw_node *list, struct fdtd_material *material) {
  for (int64_t i = 0; list && i < list->count; i++) {
    const struct fw_node *pole = list->items[i];
    const double resonance = 2 * M_PI * fw_number(pole, "f0"), plasma = 2 * M_PI * fw_number(pole, "fp");
    *FW_APPEND(arena, material->poles, material->pole_count) =
        (struct fdtd_pole){plasma * plasma + fw_number(pole, "delta_eps") * resonance * resonance, resonance,
                           2 * M_PI * fw_number(pole, "gamma")};
  }
}

void fdtd_read_materials(struct fw_arena *arena, const struct fw_node *given,
                         struct fdtd_materials *materials) {
  const struct fw_node *named = fw_find(given, "materials");
  const char *place = fw_place(given, "courant");
  *materials = (struct fdtd_materials){0};
  *FW_APPEND(arena, materials->list, materials->count) = (struct fdtd_material){"vacuum", place, 1, 1};
  *FW_APPEND(arena, materials->list, materials->count) =
      (struct fdtd_material){"pec", place, 1, 1, .is_pec = true};
  for (int64_t i = 0; named && i < named->count; i++) {
    const struct fw_node *entry = named->items[i];
    struct fdtd_material *material = FW_APPEND(arena, materials->list, materials->count);
    *material = (struct fdtd_material){entry->name, entry->place, fw_number(entry, "eps"),
                                       fw_number(entry, "mu"), fw_number(entry, "conductivity")};
    read_poles(arena, fw_find(entry, "drude"), material);
    read_poles(arena, fw_find(entry, "lorentz"), material);
    material->first_current = materials->current_count;
    material->current_count = (int)material->pole_count + (material->conductivity > 0);
    materials->current_count += material->current_count;
  }
}

fw_status fdtd_find_material(const struct fdtd_materials *materials, const struct fw_node *section,
                             const char *name, const struct fdtd_material **material) {
  const char *wanted = fw_text(section, name), *nearest = materials->list[0].name;
  for (int64_t i = materials->count - 1; i >= 0; i--) { // so that the user's own vacuum would stand
    const struct fdtd_material *candidate = &materials->list[i];
    if (strcmp(candidate->name, wanted) == 0) {
      *material = candidate;
      return FW_OK;
    }
  }
  for (int64_t i = 1; i < materials->count; i++)
    if (fw_edit_distance(wanted, materials->list[i].name) < fw_edit_distance(wanted, nearest))
      nearest = materials->list[i].name;
  return fw_refuse("%s: there is no material '%.60s'; the nearest is '%s'", fw_place(section, name), wanted,
                   nearest);
}

// The bound is sharp: it is the grid's highest wave number, at the highest frequency that the step can hold.
static bool is_stable(const struct fdtd_material *material, double dt, double needed_eps) {
  double eps = material->eps;
  for (const struct fdtd_pole *pole = material->poles; pole < material->poles + material->pole_count;
       pole++) {
    if (pole->resonance * dt >= 2)
      return false;
    eps -= pole->strength * dt * dt / (4 - pow(pole->resonance * dt, 2));
  }
  return eps >= needed_eps;
}

// The largest factor on dt, to three digits and 1 at most, that is stable. `power` says how the eps needed
// goes with it.
static double stable_scale(const struct fdtd_material *material, double dt, double needed_eps, int power) {
  if (material->is_pec || is_stable(material, dt, needed_eps))
    return 1;
  double stable = 1e-100, unstable = 1;
  while (unstable > 1.001 * stable) {
    const double scale = sqrt(stable * unstable);
    *(is_stable(material, dt * scale, needed_eps * pow(scale, power)) ? &stable : &unstable) = scale;
  }
  return stable;
}

static double needed_eps_of(const struct fdtd_grid *grid, double least_mu) {
  return grid->stability_dimensions * grid->courant * grid->courant / least_mu;
}

double fdtd_stable_share(const struct fdtd_grid *grid, const struct fdtd_material *material,
                         double least_mu) {
  return stable_scale(material, grid->dt, needed_eps_of(grid, least_mu), 2);
}

// The poles of a ghost cell drift by rounding from those of the cell that it stands for. Through the ghost's
// own E the drift grows once this sum reaches 2; half of that leaves room for mixed cells.
bool fdtd_has_stiff_poles(const struct fdtd_grid *grid, const struct fdtd_materials *materials) {
  for (const struct fdtd_material *material = materials->list; material < materials->list + materials->count;
       material++) {
    double sum = 0;
    for (int64_t i = 0; i < material->pole_count; i++)
      sum += pow(material->poles[i].resonance, 2) + material->poles[i].strength / material->eps;
    if (sum * grid->dt * grid->dt > 1)
      return true;
  }
  return false;
}

static double to_two_digits(double value, double (*direction)(double)) {
  const double unit = pow(10, floor(log10(value)) - 1);
  return direction(value / unit) * unit;
}

fw_status fdtd_check_stability(const struct fdtd_grid *grid, const struct fdtd_material *material,
                               double least_mu) {
  const double needed = needed_eps_of(grid, least_mu);
  const double share = fdtd_stable_share(grid, material, least_mu);
  if (share == 1)
    return FW_OK;
  FW_LOCAL_ARENA(arena);
  const char *finer =
      material->eps > needed
          ? fw_format(&arena, ", or resolution: %g",
                      to_two_digits(1 / (grid->h * stable_scale(material, grid->dt, needed, 0)), ceil))
          : "";
  return fw_refuse("%s: the time step is unstable in %s at courant %g; courant: %g would work%s",
                   material->place, material->name, grid->courant,
                   to_two_digits(grid->courant * share, floor), finer);
}

// The most that -eps comes to, over the part of d(w eps)/dw that the pole's motion holds: 1 for a Drude pole,
// and less for a resonance, whose band of negative eps is narrow.
static double friction_share(const struct fdtd_material *material, const struct fdtd_pole *pole) {
  double strength = 0;
  for (int64_t i = 0; i < material->pole_count; i++)
    strength += material->poles[i].strength;
  const double top = sqrt(pole->resonance * pole->resonance + strength / material->eps);
  return (top - pole->resonance) / (top + pole->resonance);
}

void fdtd_current_constants(const struct fdtd_grid *grid, const struct fdtd_material *material,
                            double (*constants)[4]) {
  const double dt = grid->dt;
  for (int64_t i = 0; i < material->pole_count; i++) {
    const struct fdtd_pole *pole = &material->poles[i];
    const double loss = pole->damping * dt / 2;
    constants[i][0] = (1 - loss) / (1 + loss);
    constants[i][1] = -pow(pole->resonance * dt, 2) / (1 + loss);
    constants[i][2] = pole->strength * dt * grid->h / (1 + loss);
    constants[i][3] = friction_share(material, pole);
  }
  // The current of the old E. That of the change in E is in the coefficient, as conductivity dt/2 on eps.
  if (material->conductivity > 0)
    memcpy(constants[material->pole_count], (double[4]){0, 0, material->conductivity * grid->h},
           sizeof *constants);
}

double complex fdtd_susceptibility(const struct fdtd_material *material, double frequency) {
  const double w = 2 * M_PI * frequency;
  double complex sum = material->conductivity / w * FDTD_I;
  for (const struct fdtd_pole *pole = material->poles; pole < material->poles + material->pole_count; pole++)
    sum += pole->strength / (pole->resonance * pole->resonance - w * w - w * pole->damping * FDTD_I);
  return sum;
}
